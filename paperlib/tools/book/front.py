"""The front page: what we found if the book holds our full run, and otherwise what was run."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from string import Template
from typing import Any

from paperlib.notebook import project
from paperlib.studies.verdicts import as_markdown
from paperlib.tools.book import glossary, headline
from paperlib.tools.book.chapters import Chapter, anchors, literally, notice
from paperlib.tools.book.library import Library

TEMPLATES = Path(__file__).with_name("templates")
FIRST_ADDITION = "08"
FIRST_DOCS = ["report", "paper_index", "glossary", "gallery", "bibliography", "teaching", "README"]


def is_our_full_run(chapters: Sequence[Chapter]) -> bool:
    """Whether these are all of our notebooks, at full size and with their defaults."""
    unchanged = {chapter.name for chapter in chapters if chapter.is_ours and not chapter.note}
    return unchanged == {path.stem for path in project.all_notebooks()}


def page(chapters: Sequence[Chapter], docs: Iterable[str], library: Library) -> str:
    parts = ["---\nhtml_theme.sidebar_secondary.remove: true\n---"]
    if is_our_full_run(chapters):
        opening = _template("findings.md").substitute(picture=headline.picture(library))
        parts += [library.relink(opening), '<div id="claims"></div>']
        parts += _verdicts("The paper's claims, on our reconstruction", chapters, library)
        parts += _contents(chapters)
    else:
        notes = dict.fromkeys(chapter.note for chapter in chapters)
        parts += [library.relink(_template("results.md").substitute()), *map(notice, notes)]
        parts += _contents(chapters)
        parts += _verdicts("The verdicts of this run", chapters, library)
    for caption, group in _groups(chapters).items():
        parts.append(_toctree(caption, [f"{chapter.title} <{chapter.page}>" for chapter in group]))
    pages = {*docs, "gallery"}
    ordered = [name for name in FIRST_DOCS if name in pages] + sorted(pages - set(FIRST_DOCS))
    entries = ["Install and run <README>" if name == "README" else name for name in ordered]
    return "\n\n".join([*parts, _toctree("Reference", entries)]) + "\n"


def _template(name: str) -> Template:
    return Template((TEMPLATES / name).read_text(encoding="utf-8"))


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


def _verdicts(heading: str, chapters: Sequence[Chapter], library: Library) -> list[str]:
    if not (rows := list(_claims(chapters))):
        return []
    is_default = not any(chapter.note for chapter in chapters)
    table = glossary.linked(library.said(as_markdown(rows, is_default=is_default)))
    introduction = (
        "[One rule](method.md#verdicts) gives every verdict, and [claims.csv](claims.csv) has "
        "the numbers behind each. A term leads to its meaning in [the glossary](glossary.md)."
    )
    return [f"## {heading}", library.relink(introduction), '<div class="claims">', table, "</div>"]


def _toctree(caption: str, entries: list[str]) -> str:
    return "\n".join(["```{toctree}", f":caption: {caption}", ":hidden:", "", *entries, "```"])
