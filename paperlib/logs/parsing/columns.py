"""Which column is which: the name given, or else the one obvious candidate."""

import difflib
import re
from dataclasses import dataclass

from paperlib.logs.parsing.table import Table, cell_text, listed, loosely

# The first name of each role is the standard one, and wins when a log has several.
USUAL_NAMES = {
    "arm": "arm action variant variation treatment condition group bucket item arm_id action_id "
    "variant_id variation_id item_id arm_name arm_label variant_name chosen_arm",
    "reward": "reward outcome y response click clicked conversion converted success revenue payoff",
    "propensity": "propensity propensity_score pscore probability prob p p_chosen action_prob "
    "action_probability assignment_probability assignment_prob",
    # Of several, each breaks the ties of those before it.
    "time": "date timestamp datetime created_at event_time ts week day batch wave period time "
    "round trial step t",
}
COUNTERS = ("round", "trial", "step", "t")
PREFIXES = ("p_", "prob_", "probability_", "pi_", "propensity_")
NONE = "none"
USER = re.compile(
    r"(user|visitor|customer|client|subject|participant|person|member|account|patient|player|"
    r"device|cookie|email|worker|student|anonymous|distinct|u)(pseudo)?(id|key|hash|no|name)?"
)


@dataclass(frozen=True)
class Names:
    """The column names that the user gave; None leaves one to be found."""

    arm: str | None = None
    reward: str | None = None
    propensity: str | None = None
    time: str | None = None
    prefix: str | None = None

    def candidates(self, role: str, header: list[str]) -> list[int]:
        """Positions of the columns that could play `role`, in the order of USUAL_NAMES."""
        given = getattr(self, role)
        if given is None:
            taken = {
                bare(str(name)) for name in (self.arm, self.reward, self.propensity, self.time)
            }
            wanted = [name for name in map(bare, USUAL_NAMES[role].split()) if name not in taken]
            keys = [bare(name) for name in header]
            return [i for name in wanted for i, key in enumerate(keys) if key == name]
        exact = [i for i, name in enumerate(header) if name == cell_text(given)]
        return exact or [i for i, name in enumerate(header) if bare(name) == bare(str(given))]

    def fit(self, header: list[str]) -> bool:
        """Whether a row names both of the columns that every log needs."""
        return bool(self.candidates("arm", header) and self.candidates("reward", header))

    def per_arm(self, header: list[str]) -> list[dict[int, str]]:
        """For each prefix in use, its columns' positions and the label that follows it."""
        prefixes = PREFIXES if self.prefix is None else [self.prefix]
        starts = [re.escape(prefix).replace("_", r"[\s_.]") for prefix in prefixes]
        groups = []
        for start in starts + ([r"p(?=\d+$)"] if self.prefix is None else []):  # p0, p1
            matches = [re.fullmatch(rf"{start}\s*(.+)", name, re.I | re.S) for name in header]
            groups.append({i: match[1] for i, match in enumerate(matches) if match})
        return [group for group in groups if group]


def bare(name: str) -> str:
    """A header reduced for comparison: 'Item ID', 'itemId' and 'item_id (text)' agree."""
    return re.sub(r"\(.*\)$|\[.*\]$|_?(%|pct|percent)$|[_.-]", "", loosely(name))


def find(table: Table, names: Names, role: str) -> list[int]:
    """The columns for `role`: one, except that time may have several and the optional ones none."""
    given, optional = getattr(names, role), role in ("propensity", "time")
    found = names.candidates(role, table.header)
    if not found:
        if optional and given == NONE:
            return []
        if given is not None or not optional:
            raise table.error(_missing(table.header, role, given))
        _check_spelling(table, role)
    keys = [bare(table.header[i]) for i in found]
    if role != "time" and role in keys:
        found = [i for i, key in zip(found, keys, strict=True) if key == role]
    titles = listed(table.header[i] for i in found)
    if len({bare(table.header[i]) for i in found}) < len(found):
        raise table.error(f"the header repeats a name among {titles}; rename or remove one column")
    if role != "time" and len(found) > 1:
        raise table.error(f"each of {titles} could be the {role}; choose with {option(role)}")
    return found


def option(name: str) -> str:
    """How a message spells an option, for Python and for the command line."""
    return f"{name}= (--{name.replace('_', '-')})"


def _nearest(header: list[str], wanted: list[str], cutoff: float) -> str | None:
    titles = {bare(name): name for name in header}
    for name in wanted:
        for close in difflib.get_close_matches(bare(name), titles, n=1, cutoff=cutoff):
            return titles[close]
    return None


def _missing(header: list[str], role: str, given: str | None) -> str:
    close = _nearest(header, [str(given)] if given else USUAL_NAMES[role].split()[:5], 0.65)
    what = f"no {role} column" if given is None else f"no column {given!r}"
    hint = f" Did you mean {close!r}?" if close else ""
    fix = f"Name it with {option(role)}" if given is None else "Give one of those names instead"
    return f"{what} among {listed(filter(None, header))}.{hint} {fix}"


def _check_spelling(table: Table, role: str) -> None:
    """A misspelt optional header would otherwise change the analysis without a word."""
    others = [name for name in table.header if not loosely(name).startswith(PREFIXES)]
    others = [name for name in others if bare(name) != "score"]  # a word, and no slip for pscore
    close = _nearest(others, [name for name in USUAL_NAMES[role].split() if len(name) > 4], 0.86)
    if close:
        fix = f"name it with {option(role)}, or give {NONE!r} there to go without"
        message = f"column {close!r} looks like a misspelt {role} column; {fix}"
        if role == "propensity":
            raise table.error(message)
        table.warnings.append(message)
