"""Ways from a table or a search to docs/glossary.md, which is the one place that defines terms."""

import json
import re

from paperlib.notebook import project
from paperlib.tools.book.library import CODE, LINK

ROW = re.compile(r"^\| ([^|(]+) \(\[", re.M)  # its terms, up to the link to their chapter
GREEK = re.compile("[α-ω]")


def with_anchors(glossary: str) -> str:
    return ROW.sub(lambda row: f'| <span id="{_anchor(row[1])}"></span>{row[0][2:]}', glossary)


def linked(markdown: str) -> str:
    """The text with each term linked to the glossary, where it first appears."""
    anchors = {name: _anchor(terms) for terms in ROW.findall(_text()) for name in _names(terms)}

    def link(found: re.Match[str]) -> str:
        anchor = found[1] and anchors.pop(found[1].lower(), None)
        return f"[{found[0]}](glossary.html#{anchor})" if anchor else found[0]

    longest_first = "|".join(map(re.escape, sorted(anchors, key=len, reverse=True)))
    term = rf"{CODE}|\[[^\]]*\]\([^)]*\)|(?<![\w-])({longest_first})s?(?![\w-])"
    return re.sub(term, link, markdown, flags=re.IGNORECASE)


def script() -> bytes:
    """Each name with its entry, for the search page to offer first."""
    entries: dict[str, dict[str, str]] = {}
    for row in re.finditer(rf"{ROW.pattern}.* \| (.*) \|$", _text(), re.M):
        meaning = re.sub(r"[*`]", "", LINK.sub(lambda link: link[2] or link[0], row[2]))
        entry = {"anchor": _anchor(row[1]), "term": row[1], "meaning": meaning}
        entries |= dict.fromkeys(_names(row[1]), entry)
    return f"window.glossaryEntries = new Map({json.dumps([*entries.items()])});\n".encode()


def _text() -> str:
    page = project.root() / "docs" / "glossary.md"
    return page.read_text(encoding="utf-8") if page.is_file() else ""


def _names(terms: str) -> list[str]:
    """For "Floor γ", these are floor and γ."""
    words = [re.sub(r" .$", "", name) for name in terms.lower().split(", ")]
    return [name for name in words if len(name) > 1] + GREEK.findall(terms)


def _anchor(terms: str) -> str:
    return "term-" + re.sub(r"\W+", "-", terms.lower())
