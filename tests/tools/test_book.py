"""`paperlib book`, and the book in a results folder, read as files."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from paperlib.notebook.project import RunError
from paperlib.tools.book import notebooks, students
from paperlib.tools.book.library import Library
from paperlib.tools.cli import main

NOTEBOOKS = sorted(Path(__file__).parents[2].glob("notebooks/[0-9]*.ipynb"))
HANDOUT = "01_demo_without_solutions.ipynb"
LABEL = '<img src=x onerror="alert(1)"> **a** $b_$ [c](d) {{e}}'
SHOWS_A_LABEL = f"""from paperlib.escaping import as_code
label = {LABEL!r}
table = pd.DataFrame({{"arm": [label], "x": [1.0]}})
figure, ax = plt.subplots(figsize=(2, 1))
report.figure(figure, "demo", table, "Figure of " + as_code(label))
report.table(table, "labels", "A table.")
report.say("The best is " + as_code(label))
print(label)
"""


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def dead_links(folder):
    """Each link or source that leads to no file, or to no place in one."""
    pages = {path: read(path) for path in folder.rglob("*.html")}
    places = {path: {tag["id"] for tag in page(id=True)} for path, page in pages.items()}
    dead = []
    for path, page in pages.items():
        for tag in page.select("[href], [src]"):
            link = urlsplit(tag.get("href") or tag.get("src") or "")
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            has_place = not link.fragment or unquote(link.fragment) in places.get(target, ())
            if not link.scheme and not (target.is_file() and has_place):
                dead.append((path.name, link.geturl()))
    return dead


def append(path, *cells):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells += cells
    nbformat.write(notebook, path)


def prose(text, *tags):
    return new_markdown_cell(text, metadata={"tags": list(tags)})


def test_the_search_for_dead_links_finds_them(tmp_path):
    links = '<a id="a" href="#a"></a><a href="#b"></a><img src="gone.png">'
    (tmp_path / "page.html").write_text(links)
    assert dead_links(tmp_path) == [("page.html", "#b"), ("page.html", "gone.png")]


def test_a_partial_run_says_what_ran_and_keeps_labels_as_text(checkout):
    checkout.add("02_other")
    append(checkout.add("01_demo", SHOWS_A_LABEL), prose("See [the other](02_other.ipynb)."))
    assert main(["reproduce", "demo", "--quick", "-p", "seed", "7"]) == 0
    results = checkout.root / "paperlib-output"
    assert main(["book", "--results", str(results), "--repository", "github.com/owner/name"]) == 0
    assert dead_links(results) == []

    front = read(results / "index.html").article
    assert "Quick run" in front.text and "We found" not in front.text
    assert "/gh/owner/name/" in front.find("a", string="Run on Binder")["href"]
    assert front.img["src"] == "executed/data/demo.png" and "seed = 7" in front.text
    pages = {path.name for path in (results / "executed").glob("*.html")}
    assert pages == {"index.html", "search.html", "01_demo.html"}

    chapter = read(results / "executed" / "01_demo.html").article
    assert "See the other." in chapter.text and "Quick run" in chapter.text
    assert not chapter.select("[onerror]")
    ran, written = chapter.select("details.code")
    assert "seed = 7\nruns = 16\n" in ran.text and "seed = 0\nruns = 512" in written.text
    assert ran.summary.text != written.summary.text
    for folded in chapter.select(".highlight"):
        folded.decompose()
    assert chapter.text.count(LABEL) == 4  # in a caption, a table, a sentence and a print
    assert [link["href"] for link in chapter(class_="download")] == [
        "data/demo.pdf",
        "data/demo.csv",
        "data/labels.csv",
    ]


def test_the_course_comes_from_the_cells_and_nothing_is_run(checkout):
    long = "word " * 180 + "end."
    append(
        checkout.add("01_demo", "raise SystemExit"),
        prose("## ★ On the route\n\n**Idea.** First.\n\n**Derivation.** " + long),
        prose("Aside.", "no-slide"),
        prose("Guess.\n\n<details><summary>Answer</summary>\n\nSeven.\n\n</details>", "predict"),
        new_code_cell("taught = 1", metadata={"tags": ["slide"]}),
        prose("## Off the route"),
        prose("Prove it.", "exercise"),
        prose("By induction.", "solution"),
    )
    assert main(["book", "--repository", "git@github.com:owner/name.git"]) == 0
    book = checkout.root / "paperlib-book"
    assert dead_links(book) == []

    deck = read(book / "slides" / "01_demo.html")
    slides = [" ".join(slide.get_text(" ").split()) for slide in deck("section")[1:]]
    texts = ["Idea. First.", f"Derivation. {long}", "Guess. Seven.", "taught = 1"]
    assert slides == [f"On the route {text}" for text in texts]
    assert deck.select_one(".fragment").text.strip() == "Seven."

    copy = nbformat.read(book / "students" / HANDOUT, as_version=4)
    assert [cell.source for cell in copy.cells[-2:]] == ["Prove it.", "# Your answer"]
    assert "Seven" not in str(copy) and "Guess." in str(copy)
    assert "pip install git+https://github.com/owner/name\n" in copy.cells[1].source
    chapter = read(book / "01_demo.html")
    assert "By induction." in chapter.text
    binder = chapter.find("a", string="Run on Binder")["href"]
    assert binder.endswith("/gh/owner/name/HEAD?urlpath=lab/tree/notebooks/01_demo.ipynb")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "mine"], "index.html is not ours"),
        (["--results", "mine"], "has no executed notebook"),
        (["--repository", "elsewhere"], "give one such as github.com/OWNER/NAME"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(checkout, capsys, arguments, message):
    checkout.add("01_demo")
    (checkout.root / "mine").mkdir()
    (checkout.root / "mine" / "index.html").write_text("My page")
    before = checkout.contents()
    assert main(["book", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert checkout.contents() == before


def test_a_notebook_that_a_cleaner_has_stripped_is_refused(checkout, capsys, no_book):
    path = checkout.add("01_demo", SHOWS_A_LABEL)
    assert main(["reproduce"]) == 0
    as_run = path.read_text(encoding="utf-8")
    for cleaned in {"outputs": []}, {"metadata": {}}:
        notebook = nbformat.reads(as_run, as_version=4)
        for cell in notebook.cells[1:]:
            cell.update(cleaned)
        nbformat.write(notebook, path)
        assert main(["book"]) == 1
        assert "nbstripout or nb-clean" in capsys.readouterr().err
        assert not (checkout.root / "paperlib-book" / "index.html").exists()


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"nbformat": 4}', "<<<<<<< HEAD"])
def test_a_file_that_is_no_notebook(tmp_path, content):
    (tmp_path / "broken.ipynb").write_text(content)
    with pytest.raises(RunError, match="broken.ipynb is no notebook"):
        notebooks.read(tmp_path / "broken.ipynb")


@pytest.mark.parametrize("anchor", ["-7-testing-κ-again", "%E2%98%85-7.-Testing-%CE%BA,-again?"])
def test_jupyterlabs_anchors_lead_to_the_books(tmp_path, anchor):
    relink = Library({"a.ipynb": "a"}, tmp_path).relink
    assert relink(f"[x](a.ipynb#{anchor})") == "[x](a.html#-7-testing-κ-again)"
    assert relink(f"[x](#{anchor})") == "[x](#-7-testing-κ-again)"


def test_a_users_notebook_may_have_any_name_and_any_output(checkout, capfd):
    checkout.add("01_demo")
    results, names = checkout.root / "results", ["index", "README", "my trial #2 [é]"]
    (results / "executed").mkdir(parents=True)
    (results / "manifests").mkdir()
    outputs = [
        new_output("stream", text="\x1b[31m```\n<b>printed</b>"),
        new_output("display_data", {"image/svg+xml": "<svg/>", "text/plain": "A drawing"}),
        new_output("display_data", {"text/latex": "$x^2$", "text/plain": "x**2"}),
        new_output("error", ename="KeyError", evalue="'arm'", traceback=[]),
    ]
    manifest = '{"note": "", "parameters": {}, "figures": {}, "tables": {}, "claims": []}'
    for name in names:
        cells = [
            new_code_cell(f'%time """\n```\n{name}"""', outputs=outputs),
            prose("No title."),
            prose(""),
        ]
        nbformat.write(new_notebook(cells=cells), results / "executed" / f"{name}.ipynb")
        (results / "manifests" / f"{name}.json").write_text(manifest)
    before = sorted(results.rglob("*"))
    assert main(["book", "--results", str(results)]) == 0
    book = checkout.root / "paperlib-book"  # no record says which files in `results` are ours
    assert dead_links(book) == [] and sorted(results.rglob("*")) == before
    assert "ERROR" not in capfd.readouterr().err

    front = read(book / "index.html").article
    assert "We found" not in front.text
    for name in names:
        chapter = read(book / unquote(front.find("a", string=name)["href"])).article
        assert chapter.h1.code.text == name and f'```\n{name}"""' in chapter.pre.text
        printed = [each.text for each in chapter(class_="printed")]
        assert printed == ["```\n<b>printed</b>", "KeyError: 'arm'"]
        assert chapter.img["src"].endswith(".svg") and "x^2" in chapter.find(class_="math").text


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_students_copy_has_no_answer_and_needs_no_other_file(path):
    text = students.copy(notebooks.read(path), repository="").decode()
    copy = nbformat.reads(text, as_version=4)
    nbformat.validate(copy)
    written = "\n".join(cell.source for cell in copy.cells if cell.cell_type == "markdown")
    for cell in nbformat.read(path, as_version=4).cells:
        if {"predict", "solution"} & set(cell.metadata.get("tags", [])):
            answer = cell.source.partition("</summary>")[2].strip()
            assert not answer or answer[:40] not in written
    assert "<details" not in written and not any(cell.get("outputs") for cell in copy.cells)
    everything = "\n".join(cell.source for cell in copy.cells)
    assert re.findall(r"\]\((?!https://|#)\S+\.(?:md|ipynb|csv|png)", everything) == []
    assert "not on PyPI" in written and ".whl" in written and "install paperlib" not in written


def test_a_students_work_survives_the_next_book(checkout, capsys):
    path = checkout.add("01_demo")
    append(path, prose("Prove it.", "exercise"))
    assert main(["book"]) == 0
    book = checkout.root / "paperlib-book"
    append(book / "students" / HANDOUT, prose("My proof."))
    append(path, prose("Prove more.", "exercise"))
    assert main(["book"]) == 0
    assert "My proof." in (book / "students" / HANDOUT).read_text(encoding="utf-8")
    assert f"{HANDOUT} may hold your work" in capsys.readouterr().err
    assert "Prove more." in read(book / "01_demo.html").text
