"""A user's Markdown as Jupyter shows it. nbconvert reads it, and we only settle its links."""

import base64
import mimetypes
import os
import re
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from paperlib.tools.book.notebooks import Notebook, prose

FILES = "paperlib_files"  # in a notebook's metadata: each local picture, and each link's path


class _Renderer(IPythonRenderer):
    """Marks formulas as Sphinx does, so that MathJax need not look for dollar signs in labels."""

    def inline_math(self, body: str) -> str:
        return rf'<span class="math">\({escape(body)}\)</span>'

    def block_math(self, body: str) -> str:
        return rf'<span class="math displayed">\[{escape(body)}\]</span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def _embed_image_or_attachment(self, src: str) -> str:
        return src  # `linked` does that, also for a picture that is written as HTML


def render(markdown: str, is_generated: bool = False) -> str:
    """Generated text may quote a label from a log, so nothing in it counts as HTML."""
    renderer = _Renderer(is_generated, not is_generated, anchor_link_text="")
    return MarkdownWithMath(renderer).render(markdown)


def linked(html: str, locate: Callable[[str, bool], str]) -> str:
    """Lead each local link, and each picture, to where `locate` says; it may say nowhere."""
    soup: Any = BeautifulSoup(html, "html.parser")
    for tag in soup.select("a.anchor-link"):
        tag.decompose()
    for tag, key in _local(soup):
        if place := locate(tag[key], key == "src"):
            tag[key] = place
        elif key == "href":
            tag.unwrap()
        else:
            tag.replace_with(f"[The picture {tag[key]} was not found.]")
    for tag in soup.select("img[src*='//']:not([src^=data])"):  # a page fetches nothing
        link = soup.new_tag("a", href=tag["src"], string=f"[A picture on the web: {tag['src']}]")
        tag.replace_with(link)
    return str(soup)


def keep_local_files(notebook: Notebook, home: Path, results: Path) -> None:
    """Record what the notebook's links mean in its `home`, since its copy lies in `results`.

    A picture is taken in. Any other file may be private, so only its path is kept.
    """
    texts, files = [], {}
    for cell in notebook["cells"]:
        texts.append(render(prose(cell)))
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            texts += [render(data.get("text/markdown", ""), True), data.get("text/html", "")]
    for tag, key in _local(BeautifulSoup("".join(texts), "html.parser")):
        path = home / unquote(urlsplit(tag[key]).path)
        kind = mimetypes.guess_type(path)[0] or ""
        if key == "src" and kind.startswith("image/") and os.path.isfile(path):
            files[f"src {tag[key]}"] = as_address(
                kind, base64.b64encode(path.read_bytes()).decode()
            )
        elif key == "href" and os.path.isfile(path) and path.anchor == results.anchor:
            files[f"href {tag[key]}"] = Path(os.path.relpath(path, results)).as_posix()
    notebook["metadata"].pop(FILES, None)
    if files:
        notebook["metadata"][FILES] = files


def as_address(kind: str, encoded: str) -> str:
    return f"data:{kind};base64,{encoded}"


def _local(soup: Any) -> Iterator[tuple[Any, str]]:
    for tag in soup.select("a[href], img[src]"):
        key = "src" if tag.name == "img" else "href"
        if tag[key].startswith("attachment:") or not re.match(r"[a-z][\w+.-]+:|//|#|$", tag[key]):
            yield tag, key
