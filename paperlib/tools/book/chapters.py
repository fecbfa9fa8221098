"""The Markdown that Sphinx reads for a notebook's chapter, and for the gallery of its figures."""

import re
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import NamedTuple

from paperlib.escaping import as_code
from paperlib.notebook import parameters
from paperlib.notebook.manifests import Manifest
from paperlib.tools.book.library import Block, Library
from paperlib.tools.book.notebooks import Cell, Notebook, prose, tags, title

STALE_PROSE = (
    "The figures, the tables and their captions are of this run. The rest of the text still "
    "describes the full run with the defaults, and may be false for this one."
)
SECTION = re.compile(r"^(## |<h2).*", re.M)
REMINDER = '<p class="run-note brief">The text describes the defaults, and not this run.</p>'


class Chapter(NamedTuple):
    name: str  # of the notebook's file
    page: str
    notebook: Notebook
    manifest: Manifest | None
    is_ours: bool
    links: dict[str, str]  # to its other forms, by their labels
    outputs: list[list[Block]]  # of each cell
    library: Library

    @property
    def title(self) -> str:
        """As plain text, with the chapter's number if it has one."""
        heading = title(self.notebook)
        number = re.match(r"\d+(?=_)", self.name)
        return f"{number[0]}. {heading}" if number and heading else heading or self.name

    @property
    def note(self) -> str:
        """What sets its run apart from the committed one."""
        return self.manifest["note"] if self.manifest else ""


def page(chapter: Chapter) -> str:
    """The notebook with its figures and generated text as prose, and its links under the title."""
    heading = title(chapter.notebook)
    parts = [f"# {heading or as_code(chapter.name)}", _other_forms(chapter)]
    if chapter.note:
        parts.append(notice(f"{chapter.note} {STALE_PROSE}" if chapter.is_ours else chapter.note))
    for cell, blocks in zip(chapter.notebook["cells"], chapter.outputs, strict=True):
        if text := prose(cell):
            if heading:
                text, heading = text.partition("\n")[2], ""
            parts.append(embedded(chapter.library.written(text, cell), chapter))
            if chapter.is_ours and chapter.note:  # a link may land anywhere on the page
                parts[-1] = SECTION.sub(rf"\g<0>\n\n{REMINDER}\n", parts[-1])
        elif cell["cell_type"] == "raw":
            parts.append(_fenced("text", cell["source"]))
        elif cell["cell_type"] == "code" and cell["source"].strip():
            parts += _code(cell, chapter)
        parts += (_output(block, chapter) for block in blocks)
    return "\n\n".join(parts) + "\n"


def settings_of(chapter: Chapter, label: str) -> str:
    ran = chapter.manifest["parameters"] if chapter.manifest else {}
    return _folded(label, "\n".join(parameters.as_source(ran))) if ran else ""


def _code(cell: Cell, chapter: Chapter) -> Iterator[str]:
    # A quick run's sizes and the overrides are in the manifest, and not in the parameters cell.
    ran = chapter.manifest["parameters"] if chapter.manifest and chapter.note else {}
    if "parameters" in tags(cell) and ran:
        yield settings_of(chapter, "Show the parameters of this run")
        yield _folded("Show the notebook's own settings, with their comments", cell["source"])
    elif "parameters" in tags(cell):
        yield _folded("Show the parameters", cell["source"])
    elif "injected-parameters" in tags(cell):
        if not ran:
            yield _folded("Show the values that replaced them in this run", cell["source"])
    elif "hide-input" in tags(cell):
        yield _folded("Show the code", cell["source"])
    else:
        yield _fenced("python", cell["source"])


def embedded(text: str, chapter: Chapter) -> str:
    """Our own text is Markdown for Sphinx, and a user's is finished HTML."""
    if not (chapter.library.theirs and text.strip()):
        return text
    # Sphinx loads MathJax only for a page in which it has seen a formula itself.
    formula = "\n\n<span hidden>${}$</span>" * ('class="math' in text)
    return _fenced("{raw} html", text) + formula


def _output(block: Block, chapter: Chapter) -> str:
    if block.kind in ("text", "figure"):
        return embedded(block.content, chapter)
    # The theme lets a keyboard scroll a box of this class.
    return _fenced(
        "{raw} html", f'<div class="output pst-scrollable-table-container">{block.content}</div>'
    )


def _folded(label: str, source: str) -> str:
    code = _fenced("python", source)
    return f'<details class="code"><summary>{label}</summary>\n\n{code}\n\n</details>'


def _fenced(language: str, text: str) -> str:
    fence = "`" + max(re.findall("``+", text), key=len, default="``")
    return f"{fence}{language}\n{text}\n{fence}"


def with_links_under_headings(markdown: str, chapters: Iterable[Chapter]) -> str:
    """Under a heading that leads to a chapter, as a class's does, offer its slides and handout."""
    for chapter in chapters:
        heading = re.compile(rf"^#+ .*\]\({chapter.page}\.html\)$", re.M)
        markdown = heading.sub(rf"\g<0>\n\n{_other_forms(chapter)}", markdown)
    return markdown


def _other_forms(chapter: Chapter) -> str:
    return f'<p class="chapter-links">{anchors(chapter.links)}</p>'


def gallery(chapters: Iterable[Chapter]) -> str:
    """Every figure, small, leading to its place in its chapter."""
    parts = [
        "---\nnosearch: true\n---",
        "# Gallery",
        "Each figure leads to its place in its chapter.",
    ]
    for chapter in chapters:
        if shown := cards(chapter):
            parts += [f"## {literally(chapter.title)}", notice(chapter.note)]
            parts += ['<div class="gallery">', *shown, "</div>"]
    return "\n\n".join(parts) + "\n"


def cards(chapter: Chapter) -> list[str]:
    found = []
    for figure in (block.figure for blocks in chapter.outputs for block in blocks if block.figure):
        image = f'<img src="{figure.picture}" alt="{escape(figure.alt)}">'
        card = (
            f'<figure><a href="{chapter.page}.html#figure-{figure.name}">{image}</a>'
            "<figcaption>\n\n"
            f"{figure.caption}{chapter.library.downloads(figure.name)}\n\n</figcaption></figure>"
        )
        found.append(embedded(card, chapter))
    return found


def anchors(links: Mapping[str, str]) -> str:
    return " · ".join(f'<a href="{escape(to)}">{text}</a>' for text, to in links.items())


def notice(text: str) -> str:
    return f'<p class="run-note">{escape(" ".join(text.split()))}</p>' if text else ""


def literally(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return re.sub(r"[][\\`*_<>$|&#{}]", r"\\\g<0>", text)
