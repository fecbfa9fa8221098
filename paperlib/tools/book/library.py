"""A notebook's outputs and links as the book and the slides both show them."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from paperlib.notebook import project
from paperlib.plots.sliders import MIME
from paperlib.tools.book.notebooks import Cell, Output

PICTURES = {"image/jpeg": "jpg", "image/png": "png", "image/svg+xml": "svg"}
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

    `files` gathers the pictures and tables that the pages turn out to need, under `shelf`.
    """

    def __init__(self, pages: Mapping[str, str], data: Path, shelf: str = "data") -> None:
        self.pages, self.data, self.shelf = pages, data, shelf
        self.files: dict[str, bytes] = {}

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
                return f"[{text}]({top}gallery.html)"
            if path.name in self.pages:
                return f"[{text}]({top}{self.pages[path.name]}.html{slug})"
            if path.parent.name == "examples" and path.suffix == ".csv":
                is_ours = (project.root() / "examples" / path.name).is_file()
                return f"[{text}]({top}examples/{path.name})" if is_ours else text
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
            if kind := next((kind for kind in PICTURES if kind in data), ""):
                figure = self._figure(output, kind, f"{name}-{len(outputs)}", outputs, top)
                yield Block("figure", self._shown(figure, top), figure)
            elif text := data.get("text/markdown"):
                yield Block("text", self.said(text, top))
            elif "text/html" in data:
                yield Block("html", data["text/html"])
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
        place = f"{self.shelf}/{name}"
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
        picture = f"{self.shelf}/{name}.{PICTURES[kind]}"
        self.files[picture] = content.encode() if "svg" in kind else base64.b64decode(content)
        caption = self._caption(later, top)
        alt = " ".join((about.get("alt") or caption or "A figure").split())
        width = int(about.get("width", 640))
        return Figure(name, picture, alt, width, caption, output["data"].get(MIME))

    def _shown(self, figure: Figure, top: str) -> str:
        alt, place = escape(figure.alt), top + figure.picture
        shown = f'<img src="{place}" alt="{alt}" style="--width: {figure.width / 16}rem">'
        links = self.downloads(figure.name, top)
        if figure.frames and "frames" in figure.frames:
            frames = json.dumps(figure.frames, separators=(",", ":")).replace("<", "\\u003c")
            script = f'<script type="application/json">{frames}</script>'
            shown = f'<div class="slider">{shown}{script}</div>'
        elif not top:  # on a slide, a click must not leave the lecture
            links = f' <a class="enlarge" href="{place}">Enlarge</a>{links}'
        caption = f"<figcaption>\n\n{figure.caption}{links}\n\n</figcaption>"
        return f'<figure id="figure-{figure.name}">{shown}{caption}</figure>'


def _printed(output: Output) -> str:
    if output["output_type"] == "error":
        return f"{output['ename']}: {output['evalue']}"
    text = output.get("text") or output.get("data", {}).get("text/plain", "")
    return TERMINAL_COLOUR.sub("", text).rstrip()
