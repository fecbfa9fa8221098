"""The Markdown of the notebooks and docs: its mathematics renders, and its solutions run."""

import ast
import json
import re
from pathlib import Path

import pytest
from cells import NOTEBOOKS, PYTHON

ROOT = Path(__file__).parents[2]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")])

CODE = re.compile(r"^ *```.*?^ *```|`[^`\n]+`", re.DOTALL | re.MULTILINE)
MATHS = re.compile(r"\$\$(.+?)\$\$|\$([^$]+)\$", re.DOTALL)
SECTION_LINK = re.compile(r"\]\(([^)#:]*)#([^)]+)\)")

# What JupyterLab renders and GitHub does not, or the other way round.
IN_MATHS = {
    "a macro that GitHub refuses": r"\\(operatorname|tag|newcommand|def|label|eqref)(?![a-zA-Z])",
    "an escape that Markdown eats": r"\\[,;:!{}|]",
    r"a bare |; write \mid or \lvert": r"(?<!\\)\|",
    r"< before a letter; write \lt": r"<[a-zA-Z]",
}
OUTSIDE_MATHS = {
    "a $ with no partner": r"\$",
    "a delimiter other than $": r"\\[(\[]|\\begin\{",
}


def markdown(path):
    """A page's Markdown; for a notebook, its cells and the text that it generated."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        return [text]
    cells = json.loads(text)["cells"]
    written = [cell["source"] for cell in cells if cell["cell_type"] == "markdown"]
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    return ["".join(lines) for lines in written + [data.get("text/markdown", "") for data in shown]]


def notation_faults(text):
    text = CODE.sub("code", text).replace(r"\$", "")
    faults = []
    for match in MATHS.finditer(text):
        faults += [(why, match[0]) for why, rule in IN_MATHS.items() if re.search(rule, match[0])]
        before, after = "\n\n" + text[: match.start()], text[match.end() :] + "\n\n"
        if match[1] and not (re.search(r"\n\n *\Z", before) and after.startswith("\n\n")):
            faults.append(("$$ without blank lines round it", match[0]))
        if match[2] and (match[2] != match[2].strip() or "\n" in match[2]):
            faults.append(("inline maths that is padded, or broken across lines", match[0]))
    for why, rule in OUTSIDE_MATHS.items():
        faults += [(why, line) for line in MATHS.sub("", text).split("\n") if re.search(rule, line)]
    return faults


def tagged(path, tag):
    cells = json.loads(path.read_bytes())["cells"]
    return [cell for cell in cells if tag in cell["metadata"].get("tags", [])]


def solutions(path):
    texts = ("".join(cell["source"]) for cell in tagged(path, "solution"))
    return [text for text in texts if text.startswith("<details>")]


def run_the_code_in(text):
    """Run each block, and insist that it checks something: every assert is reached and can fail."""
    blocks = PYTHON.findall(text)
    assert blocks
    for block in blocks:
        tree, reached = ast.parse(block), set()
        checks = [node for node in ast.walk(tree) if isinstance(node, ast.Assert)]
        assert checks, "the block checks nothing"
        for number, check in enumerate(checks):
            sides = [check.test]
            if isinstance(check.test, ast.Compare):
                sides = [check.test.left, *check.test.comparators]
            computed = any(isinstance(node, ast.Name) for node in ast.walk(check.test))
            assert computed and len({*map(ast.dump, sides)}) == len(sides), "it cannot fail"
            check.test = ast.parse(f"_reach({number}) or ({ast.unparse(check.test)})").body[0].value
        exec(ast.unparse(tree), {"_reach": reached.add})
        assert len(reached) == len(checks), "an assert was never reached"


@pytest.mark.parametrize(
    "code",
    [
        "x = 1",
        "assert 1 < 2",
        "x = 1\nassert x == x",
        "for x in []:\n    assert x",
        "x = 0\nassert x",
    ],
)
def test_a_solution_that_checks_nothing_or_is_wrong_fails(code):
    with pytest.raises(AssertionError):
        run_the_code_in(f"```python\n{code}\n```")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_mathematics_renders_in_jupyterlab_and_on_github(page):
    assert [fault for text in markdown(page) for fault in notation_faults(text)] == []


@pytest.mark.parametrize(
    "text",
    [
        r"$\operatorname{Var} x$",
        r"$a\,b$",
        r"$\{a\}$",
        "$P(a | b)$",
        "$a<b$",
        "$ a $",
        "$a +\nb$",
        "so\n$$\na\n$$\n\nand",
        "it costs $5",
        r"\(a\)",
    ],
)
def test_the_scan_finds_each_kind_of_fault(text):
    assert len(notation_faults(text)) == 1


def test_the_scan_passes_portable_notation():
    text = "$a \\lt b$ and `$x | y`, for \\$5:\n\n$$\nP(a \\mid b)\n$$\n\n```sh\necho $HOME\n```"
    assert notation_faults(text) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_from_or_to_a_notebook_have_the_anchors_that_jupyterlab_finds(page):
    """Its anchor is the heading with hyphens for spaces, and keeps the capitals and the stops."""
    for name, anchor in SECTION_LINK.findall("\n".join(markdown(page))):
        target = page.parent / name if name else page
        if ".ipynb" in (page.suffix, target.suffix):
            headings = re.findall(r"^#+ (.*)", "\n".join(markdown(target)), re.MULTILINE)
            is_for_the_book = page.name == "paper_index.md"  # many of its sections have a ★
            assert anchor.isascii() or is_for_the_book, (
                "a link encodes other letters, and JupyterLab does not decode"
            )
            assert anchor in [heading.replace(" ", "-") for heading in headings], name


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_has_exercises_and_each_has_a_solution(path):
    assert len(solutions(path)) == len(tagged(path, "exercise")) >= 2


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_code_that_the_book_folds_is_collapsed_in_jupyterlab_too(path):
    folded = tagged(path, "hide-input")
    assert folded and all(cell["metadata"]["jupyter"]["source_hidden"] for cell in folded)


def test_the_notebooks_stay_small_enough_to_clone_and_view():
    assert sum(path.stat().st_size for path in NOTEBOOKS) < 10_000_000


@pytest.mark.parametrize(
    "solution",
    [
        pytest.param(solution, id=f"{path.stem}-{number}")
        for path in NOTEBOOKS
        for number, solution in enumerate(solutions(path), start=1)
    ],
)
def test_a_solution_runs_by_itself_and_checks_its_answer(solution):
    run_the_code_in(solution)


def test_the_examples_in_the_proofs_page_run():
    run_the_code_in(*markdown(ROOT / "docs" / "proofs.md"))
