"""A deck of slides, from the cells of a notebook's ★ sections."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from string import Template

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import formatters, highlight, lexers

from paperlib.tools.book import conf
from paperlib.tools.book.chapters import STALE_PROSE, Chapter
from paperlib.tools.book.notebooks import ANSWER, prose, tags, title

TEMPLATE = Path(__file__).with_name("templates") / "slides.html"
ROOM = 900  # on a slide, in characters of text
PASSAGE = re.compile(r"\n\n(?=\*\*)")


def deck(chapter: Chapter) -> str:
    """A page of slides, or nothing if the notebook marks no route."""
    slides = [f"<section><h2>{heading}</h2>{html}</section>" for heading, html in _slides(chapter)]
    if not slides:
        return ""
    return Template(TEMPLATE.read_text(encoding="utf-8")).substitute(
        title=escape(title(chapter.notebook) or chapter.name),
        note=escape(
            f"{chapter.note} {STALE_PROSE}" if chapter.is_ours and chapter.note else chapter.note
        ),
        head=conf.HEAD,
        page=chapter.page,
        slides=conf.keep_stops_with_formulas("\n".join(slides)),
    )


def _slides(chapter: Chapter) -> Iterator[tuple[str, str]]:
    renderer, heading = _renderer(), ""
    render, library = renderer.render, chapter.library
    for position, cell in enumerate(chapter.notebook["cells"]):
        text = prose(cell)
        if text.startswith("## "):
            line, _, text = text.partition("\n")
            heading = renderer.renderInline(line.removeprefix("## ★ ")) if "★" in line else ""
        if not heading or "no-slide" in tags(cell):
            continue
        text = library.written(text, cell, "../").replace("](#", f"](../{chapter.page}.html#")
        if "predict" in tags(cell):
            yield heading, render(ANSWER.sub(r'<div class="fragment answer">\1</div>', text))
        else:
            yield from ((heading, render(part)) for part in _portions(text))
        if "slide" in tags(cell):
            look = formatters.HtmlFormatter(noclasses=True, nobackground=True, style="xcode")
            yield heading, highlight(cell["source"], lexers.PythonLexer(), look)
        # A figure needs the whole slide, so the text around it is left to the chapter.
        blocks = list(library.blocks(cell, f"{chapter.page}-{position}", "../"))
        shown = [block for block in blocks if block.figure][:1] or blocks
        parts = (
            block.content if block.kind == "html" else render(block.content)
            for block in shown
            if block.kind != "printed"
        )
        if html := "".join(parts):
            yield heading, html


def _portions(markdown: str) -> Iterator[str]:
    """Passages gathered into slides. A passage runs from one bold opening to the next."""
    slide = ""
    for passage in filter(str.strip, PASSAGE.split(markdown)):
        if slide and _size(slide + passage) > ROOM:
            yield slide
            slide = ""
        slide += f"{passage}\n\n"
    if slide:
        yield slide


def _size(markdown: str) -> int:
    paragraphs = filter(None, markdown.split("\n\n"))
    return sum(190 if each.startswith("$$") else len(each) + 40 for each in paragraphs)


def _renderer() -> MarkdownIt:
    def for_mathjax(latex: str, options: dict[str, bool]) -> str:
        return (r"\[%s\]" if options["display_mode"] else r"\(%s\)") % escape(latex)

    return MarkdownIt().enable("table").use(dollarmath_plugin, renderer=for_mathjax)
