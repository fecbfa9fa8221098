"""The front page: what we found in the project's book, and what was run in a results folder."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from string import Template
from typing import Any

from paperlib.studies.verdicts import as_markdown
from paperlib.tools.book import glossary
from paperlib.tools.book.chapters import Chapter, anchors, cards, literally, notice, settings_of
from paperlib.tools.book.library import Library

FINDINGS = Path(__file__).with_name("templates") / "findings.md"
WIDE = "---\nhtml_theme.sidebar_secondary.remove: true\n---"
RULE = (
    "A claim of the paper is *reproduced* if all its comparisons support it, *not reproduced* if "
    "one clearly contradicts it, and *inconclusive* otherwise. The intervals of one claim hold "
    "together at 95%, and [claims.csv](claims.csv) has them all."
)
FIRST_ADDITION = "08"
FIRST_DOCS = ["report", "paper_index", "glossary", "gallery", "bibliography", "teaching", "README"]


def page(chapters: Sequence[Chapter], docs: Iterable[str], library: Library) -> str:
    """For the project's own book."""
    from paperlib.tools.book import headline  # with matplotlib, which the book of a run can spare

    text = Template(FINDINGS.read_text(encoding="utf-8"))
    parts = [WIDE, library.relink(text.substitute(picture=headline.picture(library)))]
    parts.append('<div id="claims"></div>')
    if rows := list(_claims(chapters)):
        introduction = (
            "[One rule](method.md#verdicts) gives every verdict, and [claims.csv](claims.csv) has "
            "the numbers behind each. A term leads to its meaning in [the glossary](glossary.md)."
        )
        parts += ["## The paper's claims, on our reconstruction", library.relink(introduction)]
        parts += _as_table(glossary.linked(library.said(as_markdown(rows))))
    pages = {*docs, "gallery"}
    ordered = [name for name in FIRST_DOCS if name in pages] + sorted(pages - set(FIRST_DOCS))
    entries = ["Install and run <README>" if name == "README" else name for name in ordered]
    parts += [*_contents(chapters), *_side_bar(chapters), _toctree("Reference", entries)]
    return "\n\n".join(parts) + "\n"


def of_a_run(chapters: Sequence[Chapter], library: Library) -> str:
    """For a results folder: each notebook's settings, verdicts and figures."""
    parts = [WIDE, "# The results of this run"]
    if any(_claims(chapters)):
        parts.append(library.relink(RULE))
    for chapter in chapters:
        parts += [f"## [{literally(chapter.title)}]({chapter.page}.html)", notice(chapter.note)]
        parts.append(f'<p class="chapter-links">{anchors(chapter.links)}</p>')
        parts.append(settings_of(chapter, "Show all its settings"))
        if rows := list(_claims([chapter])):
            parts += _as_table(library.said(as_markdown(rows, is_default=not chapter.note)))
        parts += cards(chapter)
    return "\n\n".join([*parts, *_side_bar(chapters)]) + "\n"


def _as_table(markdown: str) -> list[str]:
    return ['<div class="claims">', markdown, "</div>"]


def _side_bar(chapters: Sequence[Chapter]) -> list[str]:
    return [
        _toctree(caption, [f"{chapter.title} <{chapter.page}>" for chapter in group])
        for caption, group in _groups(chapters).items()
    ]


def _groups(chapters: Sequence[Chapter]) -> dict[str, list[Chapter]]:
    ours = [chapter for chapter in chapters if chapter.is_ours]
    groups = {
        "Your notebooks": [chapter for chapter in chapters if not chapter.is_ours],
        "The paper": [chapter for chapter in ours if chapter.name < FIRST_ADDITION],
        "Our additions": [chapter for chapter in ours if chapter.name >= FIRST_ADDITION],
    }
    return {caption: group for caption, group in groups.items() if group}


def _contents(chapters: Sequence[Chapter]) -> list[str]:
    parts = ["## Chapters"]
    for caption, group in _groups(chapters).items():
        lines = [
            f"- [{literally(chapter.title)}]({chapter.page}.html)"
            f' <span class="chapter-links">{anchors(chapter.links)}</span>'
            for chapter in group
        ]
        parts += [f"### {caption}", '<div class="chapters">', "\n".join(lines), "</div>"]
    return parts


def _claims(chapters: Sequence[Chapter]) -> Iterator[dict[str, Any]]:
    """A claim that names no section as its evidence leads to its chapter."""
    for chapter in chapters:
        whole = [f"{chapter.name}.ipynb"] if chapter.is_ours else []
        for row in chapter.manifest["claims"] if chapter.manifest else []:
            yield row | {"links": row.get("links") or whole}


def _toctree(caption: str, entries: list[str]) -> str:
    return "\n".join(["```{toctree}", f":caption: {caption}", ":hidden:", "", *entries, "```"])
