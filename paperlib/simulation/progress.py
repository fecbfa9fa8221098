"""How far a simulation has got: a bar in a terminal or a notebook, and one line in a log."""

import sys
import threading
import time
from typing import Any

from tqdm import tqdm

DELAY_SECONDS = 2.0
LONG_SECONDS = 600


class _CellOutput:
    """A file for tqdm that is one output of the running cell, and leaves nothing behind.

    The widget of `tqdm.auto` would stay in the saved notebook, with a random id and a timing.
    """

    encoding = "utf-8"

    def __init__(self) -> None:
        self.handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        shown = {"text/plain": text.strip()} if text.strip() else {}
        if self.handle:
            self.handle.update(shown, raw=True)
        elif shown:
            self.handle = display(shown, raw=True, display_id=True)


def bar(rounds: int) -> tqdm:
    look: dict[str, Any] = {"unit": " rounds", "unit_scale": True, "leave": False}
    if type(sys.stderr).__module__.startswith("ipykernel"):
        # Under papermill or nbval nobody can type, and nobody is watching the cell.
        request = sys.modules["IPython"].get_ipython().kernel.get_parent().get("content", {})
        look |= {"file": _CellOutput(), "disable": request.get("allow_stdin") is False}
    elif not sys.stderr.isatty():
        look |= {"disable": True}
    return tqdm(total=rounds, delay=DELAY_SECONDS, **look)


class Watch:
    """Lets threads report rounds as they play, and ends them once nobody is waiting.

    Python cannot interrupt a thread from outside. Other processes get a watch that does nothing:
    joblib ends those itself, and their rounds are counted as their chunks come back.
    """

    def __init__(self, bar: tqdm | None = None) -> None:
        self.bar, self.rounds, self.abandoned = bar, 0, False
        self._lock = threading.Lock()
        self._first: tuple[float, int] | None = None  # the pace is taken after any compiling

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Watch, ()

    def __call__(self, rounds: int) -> None:
        if self.abandoned:
            raise InterruptedError("the simulation was abandoned")
        with self._lock:
            self.rounds += rounds
        self.show(self.rounds)

    def show(self, rounds: int) -> None:
        with self._lock:
            if self.bar is not None and not self.bar.disable:
                self.bar.update(max(rounds - self.bar.n, 0))
            elif self.bar is not None:
                self._forecast(rounds, self.bar.total)

    def _forecast(self, rounds: int, total: int) -> None:
        """A log gets no bar, but one line if the wait will be long."""
        started, before = self._first = self._first or (time.monotonic(), rounds)
        passed = time.monotonic() - started
        if passed > DELAY_SECONDS and rounds > before:
            left = passed * (total - rounds) / (rounds - before)
            if left > LONG_SECONDS:
                print(f"{total:.2g} rounds will take about {left / 3600:,.1f} h", file=sys.stderr)
            self.bar = None
