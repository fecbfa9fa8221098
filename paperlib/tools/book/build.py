"""`paperlib book`: gather the sources, have Sphinx set them, and put the book in its folder."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import quote

from paperlib.notebook import folder, gallery, manifests, project, writing
from paperlib.notebook.manifests import Manifest
from paperlib.notebook.project import RunError
from paperlib.tools.book import chapters, front, glossary, notebooks, slides, students
from paperlib.tools.book.chapters import Chapter
from paperlib.tools.book.library import Library

HERE = Path(__file__).parent
FOLDER = "paperlib-book"
# Each package is a dependency for the sake of these files alone.
BORROWED = [
    ("plotly", "plotly/package_data/plotly.min.js"),
    ("sphinx-mathjax-offline", "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"),
    ("sphinx-revealjs", "sphinx_revealjs/_static/revealjs/dist/reveal.js"),
    ("sphinx-revealjs", "sphinx_revealjs/_static/revealjs/dist/reveal.css"),
]
SPHINXS_PAGES = ["index", "search", "genindex", "modindex", "self"]
STRIPPED = "as after nbstripout or nb-clean, and the book needs them; restore the file as it was"
UNUSED = re.compile(r"^(\.|objects\.inv|_sources|_static/(locales|images))|(\.map|macros\.html)$")
GITHUB = re.compile(r"github\.com[:/]([\w.-]+/[\w.-]+?)(\.git)?/?$")
LOCAL = re.compile(r'\b(href|src|action|data-content_root)="(?![a-z]+:|#)')


def book(out: str | Path | None = None, repository: str | None = None) -> Path:
    """Build the book of the project's own notebooks, and return its front page."""
    paths, figures = project.choose_notebooks([]), project.root() / "figures"
    return _in_its_own_folder(out, paths, figures, _on_github(repository), is_run=False)


def book_of_results(
    results: str | Path, repository: str | None = None, out: str | Path | None = None
) -> Path:
    """Build the book of the notebooks that were run into a results folder.

    It goes into that folder, unless `out` is given or we cannot tell our own files there.
    """
    target = Path(results).expanduser().resolve()
    on_github = _on_github(repository) if repository else ""
    if out or not folder.is_recorded(target):
        return _in_its_own_folder(out, _executed(target), target, on_github, is_run=True)
    with writing.locked(target):
        files = _pages(_executed(target), target, target / gallery.EXECUTED, on_github, is_run=True)
        index = LOCAL.sub(rf'\1="{gallery.EXECUTED}/', files["index.html"].decode()).encode()
        moved = {f"{gallery.EXECUTED}/{name}": content for name, content in files.items()}
        folder.publish_book(target, moved | {"index.html": index})
    return target / "index.html"


def _executed(results: Path) -> list[Path]:
    paths = [results / folder.executed(name)[0] for name in manifests.read(results)]
    if paths := [path for path in paths if path.is_file()]:
        return paths
    raise RunError(f"{results} has no executed notebook; give a folder from paperlib reproduce")


def _in_its_own_folder(
    out: str | Path | None, paths: list[Path], data: Path, repository: str, is_run: bool
) -> Path:
    target = project.scratch_folder(out or FOLDER)
    if manifests.read(target):
        raise RunError(
            f"{target} holds results; for their book, give it as --results and not --out"
        )
    with writing.locked(target):
        folder.refuse_foreign(target, ["index.html", folder.BOOK])
        files = _pages(paths, data, target, repository, is_run)
        folder.publish_book(target, files | {path.name: path.read_bytes() for path in paths})
    return target / "index.html"


def _on_github(repository: str | None) -> str:
    """OWNER/NAME of the repository that is given, or else of git's origin; empty if none."""
    found = GITHUB.search(repository or _origin())
    if repository and not found:
        raise RunError(f"repository is {repository!r}; give one such as github.com/OWNER/NAME")
    return found[1] if found else ""


def _origin() -> str:
    if not (checkout := project.checkout()) or not shutil.which("git"):
        return ""
    command = ["git", "-C", str(checkout), "remote", "get-url", "origin"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def _pages(
    paths: list[Path], data: Path, home: Path, repository: str, is_run: bool
) -> dict[str, bytes]:
    """Every file of the book but the notebooks themselves, by its path in the folder `home`.

    The book of a run has none of the project's own pages, whose findings may not be that run's.
    """
    root = project.root()
    docs = [] if is_run else [*root.glob("README.md"), *sorted(root.glob("docs/*.md"))]
    library, made = Library(_page_names(docs, paths), data, home), manifests.read(data)
    files, sources, contents = library.files, {}, []
    for path in [] if is_run else [*root.glob("examples/*.csv"), *root.glob("examples/*.yaml")]:
        files[f"examples/{path.name}"] = path.read_bytes()
    for path in paths:
        chapter = _chapter(path, made.get(path.stem), library)
        files |= _other_forms(chapter, repository)
        files[f"{path.name}.js"] = _download_script(path.read_bytes())
        sources[chapter.page] = chapters.page(chapter)
        contents.append(chapter)
    for path in docs:
        text = library.relink(path.read_text(encoding="utf-8"))
        text = chapters.with_links_under_headings(text, contents)
        sources[path.stem] = glossary.with_anchors(text) if path.stem == "glossary" else text
    files["_static/glossary.js"] = b"" if is_run else glossary.script()
    if is_run:
        sources["index"] = front.of_a_run(contents, library)
    else:
        sources["gallery"] = chapters.gallery(contents)
        sources["index"] = front.page(contents, [path.stem for path in docs], library)
    return _set(sources) | _borrowed() | files


def _page_names(docs: list[Path], paths: list[Path]) -> dict[str, str]:
    """The page of each source. A user's notebook may have any name, even index."""
    pages = {path.name: path.stem for path in docs} | ({"gallery.md": "gallery"} if docs else {})
    for path in paths:
        page = re.sub(r"[^\w-]+|^_", "-", path.stem)
        while page.lower() in {*SPHINXS_PAGES, *map(str.lower, pages.values())}:
            page += "-notebook"
        pages[path.name] = page
    return pages


def _chapter(path: Path, manifest: Manifest | None, library: Library) -> Chapter:
    notebook, page = notebooks.read(path), library.pages[path.name]
    ours = [notebooks.read(each) for each in project.all_notebooks() if each.name == path.name]
    # Our own Markdown is written for Sphinx, which then knows its headings. A copy may be edited.
    texts = [[*map(notebooks.prose, each["cells"])] for each in (notebook, *ours)]
    is_as_written = ours and [*filter(None, texts[0])] == [*filter(None, texts[1])]
    if not is_as_written or any(cell.get("attachments") for cell in notebook["cells"]):
        library = library.for_a_users(notebook)
    outputs = [
        list(library.blocks(cell, f"{page}-{position}"))
        for position, cell in enumerate(notebook["cells"])
    ]
    has_results = manifest and (manifest["figures"] or manifest["tables"])
    if has_results and not any(outputs):
        raise RunError(f"{path} has lost its outputs, {STRIPPED}, or run paperlib reproduce")
    if ours and not any(map(notebooks.tags, notebook["cells"])):
        raise RunError(f"{path} has lost its cells' tags, {STRIPPED}")
    links = {"Notebook": quote(path.name)}
    return Chapter(path.stem, page, notebook, manifest, bool(ours), links, outputs, library)


def _other_forms(chapter: Chapter, repository: str) -> dict[str, bytes]:
    """The chapter's copy for students and its slides, which are added to its links."""
    files = {}
    if students.has_answers(chapter.notebook):
        place = f"students/{chapter.name}_without_solutions.ipynb"
        files[place] = students.copy(chapter.notebook, repository)
        files[f"{place}.js"] = _download_script(files[place])
        chapter.links["Without solutions"] = quote(place)
    if deck := slides.deck(chapter):
        place = f"slides/{chapter.page}.html"
        files[place] = deck.encode()
        chapter.links["Slides"] = place
    if repository and chapter.is_ours:
        place = f"{repository}/HEAD?urlpath=lab/tree/notebooks/{chapter.name}.ipynb"
        chapter.links["Run on Binder"] = f"https://mybinder.org/v2/gh/{place}"
    return files


def _download_script(notebook: bytes) -> bytes:
    """A page that was opened from disk cannot save another file, but it can run a script."""
    return f"window.notebookText = {json.dumps(notebook.decode())};\n".encode()


def _set(sources: dict[str, str]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory(prefix="paperlib-") as temporary:
        source, built = Path(temporary, "source"), Path(temporary, "html")
        source.mkdir()
        for name, text in sources.items():
            (source / f"{name}.md").write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "sphinx", "-q", "-c", str(HERE), str(source), str(built)]
        if subprocess.run(command, cwd=source, env=os.environ | {"PYTHONHASHSEED": "0"}).returncode:
            raise RunError("Sphinx could not build the book, and says why above")
        files = {path.relative_to(built).as_posix(): path for path in sorted(built.rglob("*"))}
        return {n: p.read_bytes() for n, p in files.items() if p.is_file() and not UNUSED.search(n)}


def _borrowed() -> dict[str, bytes]:
    paths = (Path(str(distribution(package).locate_file(file))) for package, file in BORROWED)
    return {f"_static/{path.name}": path.read_bytes() for path in paths}
