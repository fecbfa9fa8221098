"""Markdown and notebook cells as HTML that needs no script and no network.

Formulas become MathML, which browsers typeset themselves.
"""

import re
from html import escape, unescape

from latex2mathml.converter import convert
from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode

SIBLING_NOTEBOOK = re.compile(r"^([\w-]+)\.ipynb(?=#|$)")

FUNCTION_NAME = re.compile(r"<mi>(log|ln|exp)</mi>")  # left as it is, "log T" reads "logT"


class Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return mathml(body, "inline")

    def block_math(self, body: str) -> str:
        return f'<span class="formula">{mathml(body, "block")}</span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if url.startswith("../"):  # the rest of the repository does not travel with the pages
            return text
        return super().link(text, SIBLING_NOTEBOOK.sub(r"\1.html", url), title)


def mathml(latex: str, display: str) -> str:
    try:
        markup = convert(latex.replace("{aligned}", "{align*}"), display=display)
    except Exception:  # its errors share no base class, and the LaTeX is still worth reading
        return f'<code class="latex">{escape(latex)}</code>'
    return FUNCTION_NAME.sub(r'<mo lspace="0.1em" rspace="0.17em">\1</mo>', markup)


def markdown_html(text: str) -> str:
    return MarkdownWithMath(renderer=Renderer(escape=False)).render(text)


def cell_html(cell: NotebookNode) -> str:
    if cell.cell_type == "markdown":
        return markdown_html(cell.source)
    code = Renderer().block_code(cell.source, "python")
    return code + "".join(map(_output_html, cell.get("outputs", [])))


def _output_html(output: NotebookNode) -> str:
    data = output.get("data", {})
    text = escape(strip_ansi(data.get("text/plain", output.get("text", ""))))
    if "image/png" in data:
        width = output.metadata.get("image/png", {}).get("width", "")
        return f'<img alt="{text}" width="{width}" src="data:image/png;base64,{data["image/png"]}">'
    if "text/html" in data:
        return f'<div class="wide">{_with_formulas(data["text/html"])}</div>'
    if markdown := data.get("text/markdown") or data.get("text/latex"):
        return markdown_html(markdown)
    return f"<pre>{text}</pre>"


def _with_formulas(html: str) -> str:
    """Typeset the table cells that are one formula, as Jupyter does."""
    return re.sub(
        r"(?<=>)\$([^$<]+)\$(?=</t[dh]>)", lambda m: mathml(unescape(m[1]), "inline"), html
    )
