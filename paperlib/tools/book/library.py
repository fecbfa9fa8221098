"""A notebook's outputs and links as the book and the slides both show them."""

import base64
import copy
import json
import os
import re
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, unquote

from paperlib.plots import MIME
from paperlib.tools.book import as_in_jupyter
from paperlib.tools.book.notebooks import Cell, Notebook, Output

PICTURES = {"image/jpeg": "jpg", "image/png": "png", "image/svg+xml": "svg", "image/gif": "gif"}
CODE = r"^```.*?^```|`[^`\n]+`"
LINK = re.compile(rf"{CODE}|(!?)\[([^\]]*)\]\(([^)\s#]*)(#[^)\s]*)?\)", re.S | re.M)
ELSEWHERE = re.compile(r"\w+://|mailto:")
TAG = re.compile(rf"{CODE}|(<)(?=[a-zA-Z/!])", re.S | re.M)
DOWNLOADS = {"pdf": "PDF", "csv": "Numbers (CSV)"}
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Figure(NamedTuple):
    name: str
    picture: str  # its path in the book
    alt: str
    width: int  # in pixels, at the usual size of text
    caption: str
    frames: dict[str, Any] | None  # a slider's


class Block(NamedTuple):
    """One output. Text and figures are Markdown, and the other kinds are HTML."""

    kind: Literal["text", "figure", "html", "printed"]
    content: str
    figure: Figure | None = None


class Library:
    """What a book can link to: its `pages`, by their sources' names, and the files in `data`.

    The pages lie in `home`. `files` gathers the pictures and tables that they turn out to need.
    """

    def __init__(self, pages: Mapping[str, str], data: Path, home: Path | None = None) -> None:
        self.pages, self.data, self.home = pages, data, home or data
        self.files: dict[str, bytes] = {}
        self.theirs: Notebook | None = None

    def for_a_users(self, notebook: Notebook) -> "Library":
        """The same library, which gives this notebook's text as HTML, as Jupyter would show it."""
        library = copy.copy(self)
        library.theirs = notebook
        return library

    def written(self, markdown: str, cell: Cell, top: str = "") -> str:
        """The text of a Markdown cell."""
        if self.theirs:
            return self._linked(as_in_jupyter.render(markdown), cell, top)
        return self.relink(markdown, top)

    def _linked(self, html: str, cell: Cell, top: str) -> str:
        kept = self.theirs["metadata"].get(as_in_jupyter.FILES, {}) if self.theirs else {}

        def locate(address: str, is_picture: bool) -> str:
            name = unquote(address.removeprefix("attachment:"))
            for kind, encoded in cell.get("attachments", {}).get(name, {}).items():
                return as_in_jupyter.as_address(kind, encoded)
            if is_picture:
                return kept.get(f"src {address}", "")
            if (page := self.pages.get(name.partition("#")[0])) is not None:
                return f"{top}{page}.html"
            if (path := kept.get(f"href {address}")) and (self.data / path).is_file():
                return top + quote(Path(os.path.relpath(self.data / path, self.home)).as_posix())
            return ""

        return as_in_jupyter.linked(html, locate)

    def relink(self, markdown: str, top: str = "") -> str:
        """Lead each link to its place in the book, whose `top` is given for a page in a subfolder.

        A link to something that the book lacks becomes plain text.
        """

        def moved(link: re.Match[str]) -> str:
            is_image, text, target, anchor = link.groups()
            if target is None or ELSEWHERE.match(target):
                return link[0]
            slug = re.sub(r"[^\w#-]", "", unquote(anchor or "").lower())  # JupyterLab's, as MyST's
            if not target:
                return f"[{text}]({slug})"
            path = PurePosixPath(unquote(target))
            if path.parts[-2:] == ("figures", "README.md"):
                path = PurePosixPath("gallery.md")
            if path.name in self.pages:
                return f"[{text}]({top}{self.pages[path.name]}.html{slug})"
            if path.parent.name == "examples":
                place = f"examples/{path.name}"
                return f"[{text}]({top}{place})" if place in self.files else text
            if path.suffix not in (".csv", ".png") or not (place := self.copied(path.name)):
                return "" if is_image else text
            if is_image:
                image = f'<img src="{top}{place}" alt="{escape(text)}">'
                return f'<a class="enlarge" href="{top}{place}">{image}</a>'
            return f"[{text}]({top}{place})"

        return LINK.sub(moved, markdown)

    def blocks(self, cell: Cell, name: str, top: str = "") -> Iterator[Block]:
        """The outputs of the cell that `name` identifies. A figure holds its caption."""
        outputs = list(cell.get("outputs", []))
        while outputs:
            output = outputs.pop(0)
            data = output.get("data", {})
            is_slider = any("name" in output.get("metadata", {}).get(x, {}) for x in PICTURES)
            if MIME in data and not is_slider:
                yield Block("html", f'<div class="chart">{_as_script(data[MIME])}</div>')
            elif kind := next((kind for kind in PICTURES if kind in data), ""):
                figure = self._figure(output, kind, f"{name}-{len(outputs)}", outputs, top)
                yield Block("figure", self._shown(figure, top), figure)
            elif text := data.get("text/markdown"):
                yield Block("text", self.said(text, top))
            elif "text/html" in data:
                html = data["text/html"]
                yield Block("html", self._linked(html, cell, top) if self.theirs else html)
                if about := output["metadata"].get("text/html"):
                    caption = self._caption(outputs, top) + self.downloads(
                        about.get("name", ""), top
                    )
                    yield Block("text", f'<div class="table-caption">\n\n{caption}\n\n</div>')
            elif text := data.get("text/latex"):
                yield Block("text", self.said(text, top))
            elif text := _printed(output):
                yield Block("printed", f'<pre class="printed">{escape(text)}</pre>')

    def said(self, markdown: str, top: str = "") -> str:
        """Generated text may quote a user's label, so nothing in it counts as HTML."""
        if self.theirs:
            return self._linked(as_in_jupyter.render(markdown, is_generated=True), {}, top)
        return self.relink(TAG.sub(lambda tag: "&lt;" if tag[1] else tag[0], markdown), top)

    def downloads(self, name: str, top: str = "") -> str:
        """Links to the PDF and the CSV of a figure or a table, as far as it has them."""
        return "".join(
            f' <a class="download" href="{top}{place}" download>{label}</a>'
            for kind, label in DOWNLOADS.items()
            if (place := self.copied(f"{Path(name).name}.{kind}"))
        )

    def copied(self, name: str) -> str:
        """Take a file of `data` into the book, and give its path there; empty if there is none."""
        place = f"data/{name}"
        if place not in self.files and (self.data / name).is_file():
            self.files[place] = (self.data / name).read_bytes()
        return place if place in self.files else ""

    def _caption(self, later: list[Output], top: str) -> str:
        """The text that comes next, which is taken out of `later`."""
        has_caption = later and "text/markdown" in later[0].get("data", {})
        return self.said(later.pop(0)["data"]["text/markdown"], top) if has_caption else ""

    def _figure(
        self, output: Output, kind: str, name: str, later: list[Output], top: str
    ) -> Figure:
        about, content = output["metadata"].get(kind, {}), output["data"][kind]
        name = Path(about.get("name", name)).name
        picture = f"data/{name}.{PICTURES[kind]}"
        self.files[picture] = content.encode() if "svg" in kind else base64.b64decode(content)
        caption = self._caption(later, top) if "name" in about else ""
        alt = " ".join((about.get("alt") or "A figure").split())
        width = int(about.get("width", 0))
        return Figure(name, picture, alt, width, caption, output["data"].get(MIME))

    def _shown(self, figure: Figure, top: str) -> str:
        alt, place = escape(figure.alt), top + figure.picture
        width = f"{figure.width / 16}rem" if figure.width else "auto"
        shown = f'<img src="{place}" alt="{alt}" style="--width: {width}">'
        links = self.downloads(figure.name, top)
        if figure.frames and "frames" in figure.frames:
            shown = f'<div class="slider">{shown}{_as_script(figure.frames)}</div>'
        elif not top:  # on a slide, a click must not leave the lecture
            links = f' <a class="enlarge" href="{place}">Enlarge</a>{links}'
        caption = f"<figcaption>\n\n{figure.caption}{links}\n\n</figcaption>"
        return f'<figure id="figure-{figure.name}">{shown}{caption}</figure>'


def _as_script(chart: dict[str, Any]) -> str:
    text = json.dumps(chart, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json">{text}</script>'


def _printed(output: Output) -> str:
    if output["output_type"] == "error":
        return f"{output['ename']}: {output['evalue']}"
    text = output.get("text") or output.get("data", {}).get("text/plain", "")
    return TERMINAL_COLOUR.sub("", text).rstrip()
