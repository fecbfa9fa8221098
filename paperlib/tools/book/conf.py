"""Sphinx's settings. Every script is a local file, and each page refuses any other."""

import functools
import gc
import re
from typing import Any

HEAD = (
    # A label from a user's log may end up on a page, so pages fetch nothing from elsewhere.
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'self' file: data: blob: 'unsafe-inline'\">"
    '<link rel="icon" href="data:,">'
    # The theme and MathJax obey what any site of the same origin has stored: a dark theme that our
    # figures lack, or files that we do not ship. So the book keeps to the storage of its own tab.
    '<script>Object.defineProperty(window, "localStorage", { value: sessionStorage })</script>'
)
NUMBERED = r"\b(?:theorem|lemma|figure|exercise) \d+|\(\d\)"
SEARCH = rf"""
var splitQuery = (query) => query.match(/{NUMBERED}|[\p{{L}}\d_]+/giu) ?? [];
Scorer.score = ([page, , , , score]) => score + /^\d/.test(page);  // a chapter wins a tie
"""
FORMULA_AND_STOP = re.compile(r'<span class="math[^"]*">[^<]*</span>[.,;:?)]+')

project = html_title = "Bandits with adaptive inference"
extensions = ["myst_parser"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
myst_all_links_external = True  # Library.relink has led each one to its page already
suppress_warnings = ["myst.header", "misc.highlighting_failure"]  # a user's notebook is as it is
smartquotes = False  # a label keeps its dashes and quotes
mathjax_path = "tex-svg-full.js"  # one file, with its fonts in it
mathjax3_config = {"options": {"enableMenu": False}}  # most of its choices need further files

html_theme = "sphinx_book_theme"
html_static_path = ["static"]
html_css_files = ["book.css"]
html_js_files = ["book.js"]
html_context = {"default_mode": "light"}  # the figures have a white ground
html_theme_options = {
    "use_download_button": False,
    "use_fullscreen_button": False,
    "back_to_top_button": False,  # on a phone it covers a slider's handle
    "footer_content_items": [],
    "navbar_persistent": [],
    "primary_sidebar_end": [],
    "max_navbar_depth": 1,
    "collapse_navbar": True,
    "pygments_light_style": "xcode",
}
html_copy_source = html_use_index = False
html_show_search_summary = False  # a page opened from a file may not fetch the others


def keep_stops_with_formulas(html: str) -> str:
    """A browser would start a line with the comma that follows a formula."""
    return FORMULA_AND_STOP.sub(r'<span class="unbroken">\g<0></span>', html)


def _complete(app: Any, name: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    context["metatags"] = HEAD + context.get("metatags", "")
    context["body"] = keep_stops_with_formulas(context.get("body", ""))
    if name == "search":
        app.add_js_file("glossary.js")
    if 'class="slider"' in context["body"]:
        app.add_css_file("sliders.css")
        app.add_js_file("plotly.min.js", loading_method="defer")
        app.add_js_file("sliders.js")
    if 'class="chart"' in context["body"]:
        app.add_js_file("plotly.min.js", loading_method="defer")
        # Plotly compiles the code that draws a large scatter.
        context["metatags"] = context["metatags"].replace("'self'", "'self' 'unsafe-eval'", 1)


def setup(app: Any) -> None:
    """Called only in Sphinx's own short-lived process."""
    from sphinx.search.en import SearchEnglish

    class OurEnglish(SearchEnglish):
        """Sphinx would drop the 2 of "Theorem 2", and stem a word anew on each page."""

        stem = functools.cache(SearchEnglish.stem)
        js_splitter_code = SEARCH

        def split(self, text: str) -> list[str]:
            return super().split(text) + re.findall(NUMBERED, text, re.I)

    gc.disable()
    app.add_search_language(OurEnglish)
    app.connect("html-page-context", _complete)
