"""Links from a table to the terms of docs/glossary.md, which is the one place that defines them."""

import re

from paperlib.notebook import project
from paperlib.tools.book.library import CODE

ROW = re.compile(r"^\| ([^|(]+) \(\[", re.M)  # its terms, up to the link to their chapter
GREEK = re.compile("[α-ω]")


def with_anchors(glossary: str) -> str:
    return ROW.sub(lambda row: f'| <span id="{_anchor(row[1])}"></span>{row[0][2:]}', glossary)


def linked(markdown: str) -> str:
    """The text with each term linked to the glossary, where it first appears."""
    page = project.root() / "docs" / "glossary.md"
    anchors: dict[str, str] = {}
    for terms in ROW.findall(page.read_text(encoding="utf-8")) if page.is_file() else ():
        names = [*terms.lower().split(", "), *GREEK.findall(terms)]
        anchors |= {name: _anchor(terms) for name in names if len(name) > 1 or GREEK.match(name)}

    def link(found: re.Match[str]) -> str:
        anchor = found[1] and anchors.pop(found[1].lower(), None)
        return f"[{found[0]}](glossary.html#{anchor})" if anchor else found[0]

    longest_first = "|".join(map(re.escape, sorted(anchors, key=len, reverse=True)))
    term = rf"{CODE}|\[[^\]]*\]\([^)]*\)|(?<![\w-])({longest_first})s?(?![\w-])"
    return re.sub(term, link, markdown, flags=re.IGNORECASE)


def _anchor(terms: str) -> str:
    return "term-" + re.sub(r"\W+", "-", terms.lower())
