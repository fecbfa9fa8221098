"""What a notebook shows and saves: figures, tables, generated text and verdicts."""

import io
import textwrap
from base64 import b64encode
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Markdown, display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from paperlib.escaping import as_code, has_labels, short_number, to_csv
from paperlib.notebook import manifests
from paperlib.notebook.gallery import as_json
from paperlib.notebook.manifests import Manifest
from paperlib.notebook.parameters import QUICK_NOTE
from paperlib.notebook.project import RunError
from paperlib.plots import MIME, paper, sliders, words
from paperlib.plots.style import TRUETYPE
from paperlib.studies.verdicts import Verdict, as_markdown

RED = "#B00020"
DPI = 150
SCREEN_DPI = 100
SAVING: Any = TRUETYPE | {"savefig.bbox": "standard"}  # no style file may change these
NO_LAYOUT = {"figure.constrained_layout.use": False, "figure.autolayout": False}


class Report:
    """Shows a notebook's results. Given a `stage`, it also saves them there, with a manifest."""

    def __init__(
        self,
        notebook: str,
        stage: Path | None = None,
        parameters: dict[str, Any] | None = None,
        note: str | Callable[[], str] = "",
        paper_note: str | None = None,
    ) -> None:
        """With a `paper_note`, the results are for a paper, whose captions end with that note."""
        self._notebook, self._stage, self._note = notebook, stage, note
        self._for_paper, self._is_saved = paper_note is not None, False
        self._saved: dict[str, Any] = {}
        self.on_save: Callable[[], None] | None = None
        self._manifest = Manifest(
            note=self.note, parameters=parameters or {}, figures={}, tables={}, claims=[]
        )
        if paper_note is not None:
            self._manifest.update({"paper": True, "paper_note": paper_note})
        self._write({})

    @property
    def note(self) -> str:
        """What sets this run apart from the committed one; empty if nothing does."""
        return self._note() if callable(self._note) else self._note

    def save(self) -> None:
        """Say that the notebook has ended. Under papermill, its results then go to their folder.

        At the keyboard this does nothing, and `paperlib reproduce` sees the end for itself.
        """
        if self.on_save:
            self.on_save()
            self._is_saved = True

    def figure(
        self,
        figure: Figure,
        name: str,
        table: pd.DataFrame,
        caption: str,
        one_run: bool = False,
        slider: sliders.Slider | None = None,
    ) -> None:
        """Show a figure, and save it as PNG and PDF with the plotted numbers as CSV.

        `one_run` marks numbers that follow single runs, and so have no Monte Carlo error. A
        `slider` takes the figure's place wherever it can be moved.
        """
        plt.close(figure)
        self._refuse_bad(name, table)
        alt = words.describe(figure)
        is_paper = self._for_paper
        if is_paper and (title := paper.fit(figure)):
            *heading, size = title.splitlines()
            if size.removesuffix(", 95% bands") in caption:  # as a study's title repeats it
                title = "\n".join([*heading, "With 95% bands"] if "95%" in size else heading)
            caption = f"{words.as_sentences(title)}. ".replace("\\$", "$") * bool(title) + caption
        if is_paper and QUICK_NOTE in self.note:  # any other change is in the caption alone
            figure.suptitle(QUICK_NOTE, fontsize=paper.SIZE, in_layout=True, color=RED)
        png, pdf = _render(figure, tight=not is_paper, stamp="" if is_paper else self.note)
        self._save("figures", name, caption, one_run, alt, png=png, pdf=pdf, csv=to_csv(table))
        # Given a PNG, JupyterLab would show it in the slider's place until the mouse passes over.
        kind, picture = ("image/jpeg", _as_jpeg(png)) if slider else ("image/png", png)
        shown: dict[str, Any] = {kind: b64encode(picture).decode(), "text/plain": alt}
        shown |= {MIME: slider.moving()} if slider else {}
        about = {"width": round(figure.get_figwidth() * SCREEN_DPI), "name": name, "alt": alt}
        display(shown, metadata={kind: about}, raw=True)
        self.say(f"{caption} {as_code(self.note)}" if is_paper and self.note else caption)

    def table(
        self,
        table: pd.DataFrame,
        name: str,
        caption: str,
        shown: pd.DataFrame | None = None,
        one_run: bool = False,
    ) -> None:
        """Save a table as CSV, and show it or else `shown`, a form that is easier to read."""
        self._refuse_bad(name, table)
        shown = table if shown is None else shown
        tex = {"tex": paper.table(shown)} if self._for_paper else {}
        self._save("tables", name, caption, one_run, "", csv=to_csv(table), **tex)
        _show(shown, name)
        self.say(f"{caption} {as_code(self.note)}" if self.note else caption)

    def say(self, text: str) -> None:
        """Show Markdown that was generated from the results."""
        display(Markdown(text))

    def passage(self, name: str, text: str) -> None:
        """Say `text`, and hand it in for the README or a page of the docs that has its markers."""
        self._manifest.setdefault("passages", {})[name] = text
        self._write({})
        self.say(text)

    def verdicts(self, verdicts: Sequence[Verdict], section: str = "") -> None:
        """Show verdicts in short, and hand them in with their evidence for claims.csv.

        Elsewhere their notes link to the section of this notebook that is headed `section`.
        """
        note = self.note  # the closest reading would pass over whatever was changed
        rows = [(each._replace(closest=()) if note else each).row() for each in verdicts]
        slug = quote(section.replace(" ", "-"), safe=":,?'")  # as JupyterLab names a heading
        links = [f"{self._notebook}.ipynb#{slug}"] if section else []
        self._manifest["claims"] += [row | {"links": links} for row in rows]
        self._write({})
        table = as_markdown(rows, is_default=not note)
        self.say(f"{table}\n\n{as_code(note)}" if note else table)

    def _refuse_bad(self, name: str, table: pd.DataFrame) -> None:
        if not manifests.NAME.fullmatch(name) or name in ("claims", "paper"):
            raise ValueError(
                f"name is {name!r}; give letters, digits and _, but not claims or paper"
            )
        if not isinstance(table, pd.DataFrame) or table.empty:
            raise ValueError(f"{name} has no numbers; give them as a DataFrame with rows")

    def _save(
        self,
        kind: Literal["figures", "tables"],
        name: str,
        caption: str,
        one_run: bool,
        alt: str,
        **files: str | bytes,
    ) -> None:
        manifest, numbers = self._manifest, (kind, name, files["csv"])
        # By hand nothing is saved, and a cell may well be run again with other numbers.
        if self._stage and self._saved.setdefault(name.lower(), numbers) != numbers:
            raise RunError(f"two results are named {name!r}, and one would be lost; rename one")
        manifest[kind][name] = caption
        if alt:
            manifest.setdefault("alts", {})[name] = alt
        if one_run:
            manifest["single_runs"] = sorted({*manifest.get("single_runs", []), name})
        self._write({f"{name}.{suffix}": data for suffix, data in files.items()})

    def _write(self, files: dict[str, str | bytes]) -> None:
        if self._is_saved:
            raise RunError("this result comes after report.save(); make that the last cell")
        if self._stage:
            (self._stage / manifests.MANIFESTS).mkdir(parents=True, exist_ok=True)
            listing = {f"{manifests.MANIFESTS}/{self._notebook}.json": as_json(self._manifest)}
            for name, data in (files | listing).items():
                (self._stage / name).write_bytes(data.encode() if isinstance(data, str) else data)


def _stamp(figure: Figure, note: str) -> None:
    """Above all that is drawn, where it covers nothing; the tight box takes it in."""
    lines = textwrap.fill(note, int(13 * figure.get_figwidth()))
    top = max((figure.get_tightbbox().y1 + 0.05) / figure.get_figheight(), 1)
    figure.text(0.5, top, lines, ha="center", va="bottom", color=RED, parse_math=False)


def _render(figure: Figure, tight: bool, stamp: str) -> list[bytes]:
    """PNG and PDF, with no date in either. Laying out is most of the cost, so it is done once."""
    figure.set_dpi(DPI)
    FigureCanvasAgg(figure)
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    if stamp:
        _stamp(figure, stamp)
    box = figure.get_tightbbox().padded(0.1) if tight else None
    blank = {"png": ["Software"], "pdf": ["Creator", "Producer", "CreationDate"]}
    buffers = {kind: io.BytesIO() for kind in blank}
    with plt.rc_context(SAVING | NO_LAYOUT):
        figure.set_layout_engine(None)
        for kind, buffer in buffers.items():
            metadata = dict.fromkeys(blank[kind])
            figure.savefig(buffer, format=kind, dpi=DPI, bbox_inches=box, metadata=metadata)
    return [buffer.getvalue() for buffer in buffers.values()]


def _as_jpeg(png: bytes) -> bytes:
    jpeg, quality = io.BytesIO(), {"quality": 85, "subsampling": 0}
    plt.imsave(jpeg, plt.imread(io.BytesIO(png))[..., :3], format="jpeg", pil_kwargs=quality)
    return jpeg.getvalue()


def _show(table: pd.DataFrame, name: str) -> None:
    style: dict[str, Any] = {"index": has_labels(table), "float_format": short_number, "na_rep": ""}
    with pd.option_context("display.max_colwidth", None):
        # Without these classes, Jupyter would typeset a label such as $a_$.
        plain = "tex2jax_ignore mathjax_ignore"
        html = table.to_html(max_rows=100, border=0, classes=plain, **style)
        shown = {"text/html": html, "text/plain": table.to_string(max_rows=100, **style)}
    display(shown, metadata={"text/html": {"name": name}}, raw=True)
