"""The front page: what we found if the book holds our full run, and otherwise what was run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from string import Template
from typing import Any

from paperlib.notebook import project
from paperlib.studies.verdicts import as_markdown, merged
from paperlib.tools.book import headline
from paperlib.tools.book.chapters import Chapter, anchors, literally, notice
from paperlib.tools.book.library import CODE, Library

TEMPLATES = Path(__file__).with_name("templates")
FIRST_ADDITION = "08"
FIRST_DOCS = ["report", "glossary", "gallery", "bibliography", "teaching", "README"]
# The names that a verdict may use. Those that one does use are explained under the table.
NAMES = {
    "TS": "Thompson sampling, which tries each arm with the probability that it is the best.",
    "UCB": "Upper confidence bound, a rule that tries the arm whose mean could be the highest.",
    "IPW": "Inverse propensity weighting, which divides a reward by the chance of trying its arm.",
    "DR": "Doubly robust: an arm's average so far, corrected by the surprise over that chance.",
    "ADR": "Adaptively weighted DR, which gives less weight to the noisiest rounds.",
    "DATS": "Doubly-adaptive Thompson sampling, the paper's rule. It is TS on ADR's estimates.",
    "TS-IPW": "Thompson sampling on IPW estimates, a rule that the paper compares with DATS.",
    "TS-DR": "Thompson sampling on DR estimates, a rule that the paper compares with DATS.",
    "DATS-clipping": "The paper's variant of DATS that raises any small chance to a threshold.",
    "γ": "The share of rounds that a rule spreads evenly over the arms.",
    "δ": "The threshold of DATS-clipping.",
    "κ": "The factor by which DATS widens its beliefs about the arms' means.",
    "T": "The number of rounds.",
    "K": "The number of arms.",
    "sd": "The standard deviation of the noise in the rewards.",
    "regret": "The reward that is lost by trying worse arms in place of the best.",
    "linear regret": "Regret that grows in proportion to the rounds, as when the best arm is lost.",
    "skew": "How lopsided a distribution is. It is 0 for a normal one.",
    "six arms": "Our stand-in for the paper's private A/B test: six options with assumed means.",
    "synthetic domains": "Made-up problems, in which each run draws the arms' means at random.",
    "stops": "A rule stops once it gives one arm a 95% chance of being the best, rightly or not.",
    "tuned": "With the best of the settings that were tried.",
    "warm-up": "Our addition: some evenly shared rounds at the start, in which no arm is dropped.",
    "B.1": "The section of the paper's supplement that studies the estimators on two arms.",
    "B.2": "The section of the paper's supplement that varies γ and δ, and has its Figure 4.",
    "default reading": "A reading fills in what the supplement leaves open. We run this one.",
    "Closest reading": "The reading that comes nearest to Figure 4: κ = 0.7, a warm-up, and a TS "
    "that estimates each arm's sd. We found it by searching, and the supplement states none of it.",
}
NAME = re.compile(
    rf"{CODE}|\[[^\]]*\]\([^)]*\)|(?<![\w-])({'|'.join(map(re.escape, NAMES))})(?![\w-])"
)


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
    if not (rows := merged(_claims(chapters))):
        return []
    used: set[str] = set()

    def linked_once(found: re.Match[str]) -> str:
        if not found[1] or found[1] in used:
            return found[0]
        used.add(found[1])
        return f"[{found[1]}](#{_anchor(found[1])})"

    is_default = not any(chapter.note for chapter in chapters)
    table = NAME.sub(linked_once, library.said(as_markdown(rows, is_default=is_default)))
    for name in reversed(NAMES):  # a meaning may rest on an earlier name
        if name in used:
            used.update(NAME.findall(NAMES[name]))
    meanings = "".join(
        f'<div id="{_anchor(name)}"><dt>{name}</dt> <dd>{meaning}</dd></div>'
        for name, meaning in NAMES.items()
        if name in used
    )
    introduction = (
        "[One rule](method.md#verdicts) gives every verdict, and [claims.csv](claims.csv) has "
        "the numbers behind each."
    )
    parts = [f"## {heading}", library.relink(introduction)]
    parts += ['<div class="claims">', table, "</div>"]
    if meanings:
        glossary = library.relink("[The glossary](glossary.md) has the book's other terms.")
        parts += ["### The names in the table", f'<dl class="names">{meanings}</dl>', glossary]
    return parts


def _anchor(name: str) -> str:
    return f"name-{name.lower().replace(' ', '-')}"


def _toctree(caption: str, entries: list[str]) -> str:
    return "\n".join(["```{toctree}", f":caption: {caption}", ":hidden:", "", *entries, "```"])
