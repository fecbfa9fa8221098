"""The project's own book, opened from its files in Chromium."""

import json
import re
import shutil
from base64 import b64decode, b64encode
from contextlib import chdir
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from test_book import dead_links, read

from paperlib.plots import MIME
from paperlib.tools.book.build import book
from paperlib.tools.book.library import Library
from paperlib.tools.cli import main

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium")
CELLS = {
    path.stem: json.loads(path.read_bytes())["cells"]
    for path in sorted(ROOT.glob("notebooks/[0-9]*.ipynb"))
}
OUTPUTS = {
    name: [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    for name, cells in CELLS.items()
}
DOCS = [path.stem for path in sorted(ROOT.glob("docs/*.md"))]
PAGES = ["index", "gallery", "README", *CELLS, *DOCS]
SLIDERS = {name: [data[MIME] for data in shown if MIME in data] for name, shown in OUTPUTS.items()}
SLIDERS = {name: figures for name, figures in SLIDERS.items() if figures}
CLASSES = [name for name in CELLS if any("".join(c["source"])[:4] == "## ★" for c in CELLS[name])]
A_CLASS, A_STUDY = "02_dats_step_by_step", "03_semisynthetic"
PHONE, DESKTOP, PAPER = 390, 1280, 680  # A4 is 680 pixels wide within its margins

DRAWN = "place => [...place.querySelectorAll('.trace path')].map(p => p.getAttribute('d')).join()"
FAULTY_MATHS = ".math:not(:has(mjx-container)), [data-mjx-error], g[fill=red]"
PAST_THE_EDGE = """([frames, parts]) => [...document.querySelectorAll(frames)].flatMap(frame => {
    const edge = frame.getBoundingClientRect();
    return [...frame.querySelectorAll(parts)].filter(part => {
        const box = part.getBoundingClientRect();
        const excess = Math.max(box.right - edge.right, box.bottom - edge.bottom);
        return part.checkVisibility() && excess > 1;
    }).map(part => part.outerHTML.slice(0, 200));
})"""
NO_TABLE_IS_CUT_UNANNOUNCED = """() => [...document.querySelectorAll('article table')].every(t =>
    t.parentElement.matches('.cut') == t.offsetWidth > t.parentElement.clientWidth + 1)"""
SHOWN_BEFORE = "part => getComputedStyle(part, '::before').content"
PARTS = "mjx-container > svg, img, table, pre, pre > span, figcaption, p, .panel"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(ROOT):
        return book(tmp_path_factory.mktemp("book")).parent


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """Any error in its console, or request for more than a file, fails the test."""
    context = browser.new_context(offline=True, has_touch=True, reduced_motion="reduce")
    page, faults = context.new_page(), []
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("request", lambda asked: asked.url.startswith("http") and faults.append(asked.url))
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def visit(page, folder):
    def opened(name, width, query=""):
        page.set_viewport_size({"width": width, "height": 720})
        page.goto((folder / f"{name}.html").as_uri() + query)
        page.evaluate("window.MathJax?.startup?.promise")
        return page

    return opened


def set_text_size(page, pixels):
    """As the browser's own setting does."""
    sizes = {"fontSizes": {"standard": pixels, "fixed": pixels}}
    page.context.new_cdp_session(page).send("Page.setFontSizes", sizes)


def go_to_slide_with(page, selector):
    page.evaluate(f"Reveal.slide(Reveal.getSlides().findIndex(s => s.querySelector('{selector}')))")
    return page.locator(f".present {selector}").first


def test_no_link_is_dead(folder):
    assert dead_links(folder) == []


def test_the_documented_example_is_in_the_book(folder):
    name = "examples/signups.csv"
    assert (folder / name).read_bytes() == (ROOT / name).read_bytes()


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_typeset_and_fits_a_phone_and_a_desktop(visit, name):
    page = visit(name, PHONE)
    assert page.locator(FAULTY_MATHS).count() == 0
    assert page.locator(".math").count() > 0 or name not in CELLS
    assert page.evaluate("[...document.images].every(i => i.naturalWidth && i.alt.length > 30)")
    for width in (PHONE, DESKTOP):
        page.set_viewport_size({"width": width, "height": 720})
        page.wait_for_function(f"() => document.documentElement.scrollWidth <= {width}")
        page.wait_for_function(NO_TABLE_IS_CUT_UNANNOUNCED, timeout=5_000)
    assert page.locator(".cut").count() == 0  # a desktop shows every column


def test_on_a_phone_a_verdict_is_a_paragraph_and_a_cut_table_says_so(visit):
    for name in "index", "report":
        row = visit(name, PHONE).locator("table", has_text="Claim").locator("tbody tr").first
        assert min(cell.bounding_box()["width"] for cell in row.locator("td").all()) > 300
    assert "Claim" in row.locator("td").first.evaluate(SHOWN_BEFORE)
    for name, words in ("07_proof_k_arms", "Source"), ("proofs", "What goes wrong"):
        cells = visit(name, PHONE).locator("table", has_text=words).locator("td").all()
        assert min(cell.bounding_box()["width"] for cell in cells) > 300
    assert "Scroll" in visit(A_STUDY, PHONE).locator(".cut").first.evaluate(SHOWN_BEFORE)


# The front page and the gallery


def test_the_first_screen_has_the_point_a_picture_and_the_ways_in(visit):
    for width in (PHONE, DESKTOP):
        page = visit("index", width)
        assert page.locator(".summary p").count() == 3 and page.locator(".opening img").count() == 1
        for part in page.locator(".summary, .opening img, .ways a").all():
            expect(part).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_a_link_to_a_verdict_shows_its_table(visit, folder, width):
    links = read(folder / "index.html").select(".claims a[href*='#']:not([href^=glossary])")
    targets = {tuple(link["href"].split(".html")) for link in links}
    assert len(targets) == 5
    for name, anchor in targets:
        table = visit(name, width, anchor).locator("table", has_text="Source")
        expect(table.locator("tbody td").first).to_be_in_viewport()
        assert "claimed" in table.text_content() or name == "07_proof_k_arms"


def test_the_front_page_links_each_of_the_papers_claims_and_explains_its_names(folder):
    claims = pd.read_csv(ROOT / "figures" / "claims.csv")
    front = read(folder / "index.html").article
    rows = front.select(".claims tbody tr")
    assert [row.td.text for row in rows] == list(claims["claim"])
    closest = [row("td")[3].text.partition(" (")[0] for row in rows]
    assert closest == list(claims["closest_reading"].fillna("–"))
    assert all(row.find("a", href=re.compile(r"^\d\d_\w+\.html")) for row in rows)
    text = " ".join(part.text for part in front.select(".claims td"))
    used = set(re.findall(r"\b[A-Z]{2,}(?:-[A-Z]+|-clipping)?\b|\bB\.\d|\bsd\b|[α-ωΓΔ]", text))
    used |= set(re.findall("skew|six arms|synthetic domains", text))
    assert used and used <= {link.text for link in front.select(".claims a[href^='glossary']")}


def test_the_paper_stands_apart_from_our_additions(folder):
    captions = read(folder / "index.html").select(".bd-docs-nav .caption")
    first = {caption.text: caption.find_next("a")["href"][:2] for caption in captions}
    assert (first["The paper"], first["Our additions"]) == ("00", "08")


def test_the_gallery_has_every_figure_and_the_readme_leads_to_it(folder):
    shown = [data for outputs in OUTPUTS.values() for data in outputs]
    figures = sum("image/png" in data or "image/jpeg" in data for data in shown)
    assert len(read(folder / "gallery.html").select(".gallery a > img")) == figures
    assert read(folder / "README.html").article.find("a", href="gallery.html")


def test_the_gallery_names_the_papers_figures_and_tells_all_apart(folder):
    captions = [each.text.strip() for each in read(folder / "gallery.html")("figcaption")]
    assert len(set(captions)) == len(captions)
    for number in 3, 4:
        assert any(caption.startswith(f"The paper's Figure {number}") for caption in captions)


@pytest.mark.parametrize("name", ["gallery", *CELLS])
def test_every_figure_offers_its_pdf(folder, name):
    figures = read(folder / f"{name}.html").article("figure")
    assert figures and all(figure.select("a[href$='.pdf']") for figure in figures)


# Sliders


@pytest.mark.parametrize("name", SLIDERS)
def test_every_slider_obeys_the_keyboard_and_says_its_step(visit, name):
    page = visit(name, PHONE)
    for place, figure in zip(page.locator("div.slider").all(), SLIDERS[name], strict=True):
        handle, drawings = place.get_by_role("slider"), []
        for key, position in ("End", -1), ("Home", 0), ("ArrowRight", 1):
            handle.press(key)
            frame = figure["frames"][position]
            assert handle.get_attribute("aria-valuetext").endswith(f" {frame['name']}")
            sentence = frame["layout"]["title"]["text"].replace("<br>", " ")
            assert place.locator("[aria-live]").text_content().endswith(sentence)
            drawings.append(place.evaluate(DRAWN))
        assert drawings[0] != drawings[1]
        expect(place.locator(".plot")).to_be_in_viewport(ratio=0.5)
        # However much of a tall figure is in view, so are its sentence and its handle.
        place.evaluate("place => place.scrollIntoView({ behavior: 'instant' })")
        expect(place.locator(".panel")).to_be_in_viewport(ratio=0.99)


@pytest.fixture
def small_page(page, folder, tmp_path):
    """Opens a page that has only the sliders' scripts and the given body."""

    def opened(body):
        scripts = (folder / "_static" / name for name in ("plotly.min.js", "sliders.js"))
        head = "".join(f'<script src="{script.as_uri()}"></script>' for script in scripts)
        (tmp_path / "page.html").write_text(f'<meta charset="utf-8">{head}{body}', encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    return opened


def test_frames_stored_as_plain_lists_draw_as_packed_ones_do(small_page, slider, tmp_path):
    def as_list(stored):
        if "bdata" not in stored:
            return stored
        return [
            None if np.isnan(x) else x
            for x in np.frombuffer(b64decode(stored["bdata"]), "<f4").tolist()
        ]

    packed = slider.moving()
    library, body = Library({}, tmp_path), ""
    for figure in packed, json.loads(json.dumps(packed), object_hook=as_list):
        output = nbformat.v4.new_output("display_data", {"image/png": "", MIME: figure})
        output.metadata = {"image/png": {"name": "demo-0"}}
        body += next(library.blocks({"outputs": [output]}, "demo")).content
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "demo-0.png").touch()
    new, old = small_page(body).locator(".slider").all()
    before = new.evaluate(DRAWN)
    for place in new, old:
        place.get_by_role("slider").press("Home")
    assert before != new.evaluate(DRAWN) == old.evaluate(DRAWN) != ""


def test_a_slider_obeys_a_finger_and_a_mouse_and_can_be_paused(visit):
    page = visit(A_CLASS, PHONE)
    place = page.locator("div.slider").first
    handle, button = place.get_by_role("slider"), place.get_by_role("button")
    handle.tap(position={"x": handle.bounding_box()["width"] - 2, "y": 22})
    expect(handle).to_have_value(handle.get_attribute("max"))
    handle.click(position={"x": 2, "y": 22})
    expect(handle).to_have_value("0")

    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    button.press("Enter")
    page.clock.run_for(1000)
    expect(button).to_have_text("Pause")
    button.press("Space")
    page.clock.run_for(5000)
    expect(handle).to_have_value("2")
    expect(button).to_have_text("Play")


def test_plotlys_own_controls_for_jupyterlab_can_be_paused(small_page, slider):
    steps = [str(step) for step in range(40)]
    table = pd.concat(slider.table[slider.table["step"] == "1"].assign(step=x) for x in steps)
    figure = slider._replace(table=table, notes=dict.fromkeys(steps, "A step."), start="0").moving()
    page = small_page(f"<div id=p></div><script>Plotly.newPlot(p, {json.dumps(figure)})</script>")
    # Plotly rejects the promise of any animation that is cut short.
    page.evaluate("addEventListener('unhandledrejection', event => event.preventDefault())")
    step = "p.layout.sliders[0].active"
    page.locator(".updatemenu-button", has_text="Play").click()
    page.wait_for_function(f"{step} > 0")
    page.locator(".updatemenu-button", has_text="Pause").click()
    page.wait_for_timeout(800)
    paused_at = page.evaluate(step)
    page.wait_for_timeout(1600)
    assert page.evaluate(step) == paused_at < 39


# Getting about, and legibility


def test_code_and_solutions_unfold_and_next_leads_on(visit):
    page = visit("00_start_here", PHONE)
    for label in "Show the code", "Solution to exercise 1":
        fold = page.locator("details", has_text=label).first
        expect(fold.locator("pre")).to_be_hidden()
        fold.locator("summary").click()
        expect(fold.locator("pre")).to_be_visible()
    page.locator("a.right-next").click()
    assert page.url.endswith("01_toy_domain.html")


@pytest.mark.parametrize(
    ("width", "query", "chapter", "marked"),
    [
        (PHONE, "Theorem 2", "07_proof_k_arms", "Theorem 2"),
        (DESKTOP, "Figure 1", "paper_index", "Figure 1"),
        (DESKTOP, "(6)", "07_proof|paper_index|proofs", r"\(6\)"),
        (DESKTOP, "inequality freedman", "bibliography|07_proof", "Freedman|[Ii]nequalit"),
    ],
)
def test_a_search_lands_on_its_match(visit, width, query, chapter, marked):
    page = visit("index", width)
    page.locator(".search-button__button:visible").first.click()
    page.locator("input[name=q]:visible").fill(query)
    page.keyboard.press("Enter")
    expect(page.locator(".search-summary")).to_contain_text("finished")
    page.locator("ul.search a").first.click()
    page.wait_for_url(re.compile(chapter), timeout=120_000)
    match = page.locator("mark:visible").first
    expect(match).to_have_text(re.compile(marked), timeout=30_000)
    expect(match).to_be_in_viewport()
    assert page.locator(FAULTY_MATHS).count() == 0


@pytest.mark.parametrize(
    ("query", "meaning"),
    [
        *((query, "arm's average so far") for query in ("DR", "Doubly robust")),
        *((query, "It pulls each arm") for query in ("ts", "Thompson sampling")),
        ("DATS", "Doubly-adaptive"),
        ("kappa", "multiplies the standard error"),
    ],
)
def test_a_search_for_a_term_offers_its_definition_first_and_lands_on_it(visit, query, meaning):
    page = visit("search", PHONE, f"?q={query}")
    expect(page.locator(".search-summary")).to_contain_text("finished")
    first = page.locator("ul.search li").first
    expect(first).to_contain_text(meaning)
    first.locator("a").click()
    row = page.locator("tr:has(:target)")
    expect(row.locator("mark").first).to_have_text(re.compile(query, re.IGNORECASE))
    expect(row).to_contain_text(meaning)
    expect(row).to_be_in_viewport(ratio=0.9)
    inside_a_word = "all => all.some(mark => /^\\w/.test(mark.nextSibling?.textContent ?? ''))"
    assert not page.locator("mark").evaluate_all(inside_a_word)


def test_a_search_leaves_a_sliders_labels_whole(visit):
    page = visit(A_CLASS, DESKTOP)
    page.locator("div.slider").first.scroll_into_view_if_needed()
    expect(page.locator(".slider svg text", has_text="Propensity").first).to_be_visible()
    page.evaluate("markMatches('propensity')")
    assert page.locator("mark").count() > 0 == page.locator("svg mark").count()


@pytest.mark.parametrize("name", ["teaching", A_CLASS])
def test_notebooks_download_from_disk_under_names_of_their_own(visit, folder, name):
    page = visit(name, DESKTOP)
    handout = f"students/{A_CLASS}_without_solutions.ipynb"
    for label, file in {"Notebook": f"{A_CLASS}.ipynb", "Without solutions": handout}.items():
        with page.expect_download() as download:
            page.get_by_role("link", name=label, exact=True).first.click()
        assert download.value.suggested_filename == Path(file).name
        assert download.value.path().read_bytes() == (folder / file).read_bytes()
    assert page.get_by_role("link", name="Slides", exact=True).first.is_visible()


def test_on_a_phone_a_figure_enlarges_and_the_contents_close_after_a_tap(visit):
    page = visit(A_STUDY, PHONE)
    for opener in page.get_by_role("link", name="Enlarge").first, page.locator("figure img").first:
        opener.tap()
        assert page.locator("dialog[open] img").bounding_box()["width"] > 2 * PHONE
        page.get_by_role("button", name="Close").tap()
    page.locator(".secondary-toggle").tap()
    page.locator("dialog[open]").get_by_role("link", name="Exercises").tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#exercises > h2")).to_be_in_viewport()


def test_large_text_enlarges_figures_tables_and_code(page, visit):
    def sizes():
        text = "part => parseFloat(getComputedStyle(part).fontSize)"
        texts = [page.locator(x).first.evaluate(text) for x in (".output td", "article pre")]
        return np.array([page.locator("figure img").first.bounding_box()["width"], *texts])

    visit(A_STUDY, DESKTOP)
    usual = sizes()
    set_text_size(page, 32)
    visit(A_STUDY, DESKTOP)
    assert (sizes() / usual >= [1.5, 1.99, 1.99]).all()

    lines = """cell => { const all = new Range(); all.selectNodeContents(cell);
                         return all.getClientRects().length }"""
    intervals = page.locator(".output td", has_text=re.compile(r"^[\d.,%]+\s[(\[]")).all()
    assert {cell.evaluate(lines) for cell in intervals} == {1}


@pytest.mark.parametrize("name", ["index", "gallery", "api", "06_proof_two_arms"])
def test_large_text_fits_a_phone(page, visit, name):
    set_text_size(page, 32)
    assert visit(name, PHONE).evaluate("document.documentElement.scrollWidth") <= PHONE


def test_what_another_site_has_stored_is_neither_obeyed_nor_changed(page, visit, small_page):
    stored = {"mode": "dark", "theme": "dark", "MathJax-Menu-Settings": '{"renderer": "CHTML"}'}
    small_page("").evaluate("stored => { Object.assign(localStorage, stored) }", stored)
    page.emulate_media(color_scheme="dark")
    visit("proofs", DESKTOP)
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    page.locator("mjx-container > svg").first.click(button="right")
    expect(page.locator(".CtxtMenu_Menu")).to_have_count(0)
    expect(visit(f"slides/{A_CLASS}", DESKTOP).locator(".present h1")).to_be_visible()
    assert small_page("").evaluate("({ ...localStorage })") == stored


@pytest.mark.parametrize(
    ("name", "width"),
    [
        *((name, DESKTOP) for name in ("index", "gallery", "search", "api", A_CLASS)),
        *((name, PHONE) for name in ("index", "report", "proofs", A_STUDY)),
        (f"slides/{A_CLASS}", DESKTOP),
    ],
)
def test_axe_finds_nothing_serious(visit, name, width):
    from axe_playwright_python.sync_playwright import Axe

    def serious_findings():
        findings = (
            Axe()
            .run(page, options={"preload": False, "resultTypes": ["violations"]})
            .response["violations"]
        )
        serious = (each for each in findings if each["impact"] in ("serious", "critical"))
        return [(each["id"], each["nodes"][0]["html"]) for each in serious]

    page = visit(name, width, "?q=regret" if name == "search" else "")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    page.wait_for_timeout(1000)  # the theme then marks the boxes that scroll
    assert serious_findings() == []
    for part in [".slider", "pre", "table"] if name.startswith("slides") else []:
        go_to_slide_with(page, part)
        assert serious_findings() == []


@pytest.mark.parametrize("name", [A_CLASS, A_STUDY, "07_proof_k_arms"])
def test_a_chapter_prints_whole_and_without_stubs(visit, name):
    page = visit(name, PAPER)
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("details:not([open]):visible, .slider input:visible")).to_have_count(0)
    expect(page.locator("figure img:visible")).to_have_count(page.locator("figure").count())
    assert page.evaluate(PAST_THE_EDGE, ["article", PARTS]) == []


# Slides


@pytest.mark.parametrize("name", CLASSES)
def test_slides_are_typeset_legible_and_reveal_their_answers(visit, name):
    page = visit(f"slides/{name}", DESKTOP)
    assert page.locator(".math").count() > 20 and page.locator(FAULTY_MATHS).count() == 0
    sizes = page.evaluate("Reveal.getSlides().map(slide => parseInt(slide.style.fontSize))")
    assert min(sizes) >= 24
    answer = go_to_slide_with(page, ".answer")
    expect(answer).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(answer).to_be_visible()


def test_neither_a_click_on_a_figure_nor_a_key_on_a_slider_leaves_the_slide(visit):
    page = visit(f"slides/{A_CLASS}", PHONE)
    go_to_slide_with(page, "figure > img").click()
    assert "/slides/" in page.url and len(page.context.pages) == 1

    handle = go_to_slide_with(page, ".slider").get_by_role("slider")
    expect(page.locator(".present .panel")).to_be_in_viewport(ratio=0.99)
    slide = page.evaluate("Reveal.getIndices().h")
    for key in "Home", "ArrowRight", "ArrowRight", "ArrowLeft":
        handle.press(key)
    expect(handle).to_have_value("1")
    page.get_by_role("button", name="Play").press("Space")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    assert page.evaluate("Reveal.getIndices().h") == slide
    handle.press("PageDown")  # as a presenter's remote control does
    assert page.evaluate("Reveal.getIndices().h") == slide + 1
    go_to_slide_with(page, ".slider").get_by_role("slider").click()
    page.keyboard.press("ArrowRight")
    assert page.evaluate("Reveal.getIndices().h") == slide + 1
    button = go_to_slide_with(page, ".slider").get_by_role("button")
    button.click()
    expect(button).not_to_be_focused()
    page.keyboard.press("Space")
    assert page.evaluate("Reveal.getIndices().h") == slide + 1


@pytest.mark.parametrize("name", CLASSES)
def test_a_deck_prints_with_nothing_past_the_edge(visit, name):
    page = visit(f"slides/{name}", PAPER)
    count = page.evaluate("Reveal.getTotalSlides()")
    printable = page.get_by_role("link", name="printable").evaluate("link => link.href")
    page.emulate_media(media="print")
    assert page.evaluate(PAST_THE_EDGE, [".slides > section", PARTS]) == []
    page.emulate_media(media="screen")
    page.goto(printable)
    expect(page.locator(".pdf-page")).to_have_count(count, timeout=30_000)
    page.emulate_media(media="print")
    assert page.evaluate(PAST_THE_EDGE, [".pdf-page", PARTS]) == []


def test_a_users_notebook_is_shown_as_jupyter_shows_it(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sketches").mkdir()
    plt.imsave("sketches/regret.png", np.zeros((3, 7)))
    plt.imsave("pasted.png", np.zeros((3, 9)))
    (tmp_path / "my notes.txt").write_text("Private")
    text = (
        "# Mine\n![last year](sketches/regret.png) ![pasted](attachment:image.png)\n"
        "![web](https://example.org/a.png) [notes](my%20notes.txt)\nSo\n$$a<b$$\nand\n"
        "\\begin{align}\nx &= 1 \\\\\ny &= 2\n\\end{align}\n\n% of users stay"
    )
    pasted = {"image.png": {"image/png": b64encode(Path("pasted.png").read_bytes()).decode()}}
    code = (
        "import matplotlib.pyplot as plt, pandas as pd, plotly.graph_objects as go\n"
        "from paperlib import notebook\nreport = notebook.start('mine', globals())\n"
        "report.figure(plt.subplots()[0], 'regret', pd.DataFrame({'x': [1]}), 'If $c<d$.')\n"
        "go.Figure(go.Bar(y=[1, 2, 3]))"
    )
    cells = [
        nbformat.v4.new_markdown_cell(text, attachments=pasted),
        nbformat.v4.new_code_cell(code),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "mine.ipynb")
    assert main(["reproduce", "mine.ipynb", "--out", "made"]) == 0
    assert dead_links(tmp_path / "made") == []

    page.goto((tmp_path / "made" / "executed" / "mine.html").as_uri())
    expect(page.locator(".chart .point")).to_have_count(3)
    expect(page.locator("article mjx-container:visible")).to_have_count(3)
    assert page.locator(FAULTY_MATHS).count() == 0
    widths = [page.get_by_alt_text(x).evaluate("x => x.naturalWidth") for x in ("last", "pasted")]
    assert widths == [7, 9]
    assert "% of users stay" in page.locator("article").inner_text()
    assert page.get_by_role("link", name="notes").get_attribute("href") == "../../my%20notes.txt"
