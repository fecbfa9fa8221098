"""Run notebooks through papermill, and publish each one's figures once it has finished."""

import asyncio
import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib
import nbformat
import papermill
import psutil
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat import NotebookNode
from papermill.iorw import load_notebook_node
from tqdm import tqdm

import paperlib.notebook
from paperlib.notebook import manifests
from paperlib.notebook.job import Job, Options, put
from paperlib.notebook.project import NO_FAILED_CELLS, PACKAGE, RunError
from paperlib.tools.normalise import normalise

LAST_CELL = "from paperlib.notebook.job import finish\nfinish(globals())"
TUNING = [
    "--HistoryManager.enabled=False",
    "--InteractiveShell.xmode=Plain",  # tracebacks as short as Python's own
    "--InteractiveShell.colors=nocolor",
    # Drawing makes many small objects, and Python's usual pace of collecting them costs a tenth.
    "--IPKernelApp.exec_lines=__import__('gc').set_threshold(100_000)",
]


class Kernel(AsyncKernelManager):
    """A kernel of the calling environment, untouched by the user's own settings."""

    def __init__(self, job: Job, stage: Path, options: Options) -> None:
        super().__init__(
            # With no folders to search, the only kernel known is that of this very Python.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            kernel_name="python3",
            connection_file=str(stage / "kernel.json"),
        )
        with suppress(Exception):  # refused where ZeroMQ was built without encryption
            self.transport_encryption = "auto"  # or else each kernel starts with a warning
        self.stage, self.abandoned = stage, False
        self.environment = os.environ | {
            **put(stage, job, options),
            "IPYTHONDIR": str(stage / "ipython"),  # no personal start-up scripts
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "PYTHONHASHSEED": "0",
            "TQDM_DISABLE": "1",  # papermill shows the progress
        }

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options | {"env": self.environment, "extra_arguments": TUNING})
        if self.abandoned:
            raise RunError("the run was abandoned")

    def abandon(self) -> None:
        """Kill the kernel, busy or not, from another thread than the one that talks to it."""
        self.abandoned = True
        if self.has_kernel and (pid := getattr(self.provisioner, "pid", None)):
            with suppress(psutil.NoSuchProcess):
                kernel = psutil.Process(pid)
                for process in (kernel, *kernel.children(recursive=True)):
                    process.kill()


def run_all(
    planned: list[Job], options: Options, finished: Callable[[Job, NotebookNode, Path], None]
) -> None:
    """Hand each notebook and its stage to `finished`, up to the first failure or Ctrl-C."""
    # Imports, drawing and analysing logs use one core, so a second notebook keeps the others busy.
    # The later notebooks do the most of that, and go first so as not to be left running alone.
    at_once = 1 if options.jobs else min(joblib.cpu_count(), 2)
    planned = planned if at_once == 1 else planned[::-1]
    # We report failures ourselves, and papermill warns wrongly of any = in a comment.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory(prefix="paperlib-", ignore_cleanup_errors=True) as temporary:
        kernels = [Kernel(job, Path(tempfile.mkdtemp(dir=temporary)), options) for job in planned]
        pool = ThreadPoolExecutor(at_once)
        try:
            futures = [pool.submit(_execute, *pair) for pair in zip(planned, kernels, strict=True)]
            for job, kernel, future in zip(planned, kernels, futures, strict=True):
                while not future.done():
                    wait([future], timeout=0.2)  # on Windows, an endless wait ignores Ctrl-C
                finished(job, future.result(), kernel.stage)
        finally:
            for kernel in reversed(kernels):
                kernel.abandon()
            pool.shutdown(cancel_futures=True)


def _execute(job: Job, kernel: Kernel) -> NotebookNode:
    """Return the notebook as run and normalised; its figures are left in the kernel's stage."""
    name, started = job.path.stem, time.monotonic()
    notebook = load_notebook_node(nbformat.reads(job.text, as_version=4))
    notebook.cells = [
        cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags
    ]
    notebook.cells.append(
        nbformat.v4.new_code_cell(LAST_CELL, metadata={"tags": [], "papermill": {}})
    )
    tqdm.write(f"{name}: running", file=sys.stderr)
    try:
        notebook = papermill.execute_notebook(
            notebook,
            None,
            parameters=job.overrides,
            kernel_name=kernel.kernel_name,
            language="python",
            km=kernel,
            progress_bar=sys.stderr.isatty() and {"desc": name, "leave": False},
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        has_tag = any("raises-exception" in cell.metadata.tags for cell in notebook.cells)
        cause = f"{_cause(error)}\n{NO_FAILED_CELLS}" if has_tag else _cause(error)
        place = "" if error.source == LAST_CELL else f" in cell In [{error.exec_count}]"
        raise RunError(f"{name} failed{place}: {cause}") from None
    except RuntimeError as error:
        raise RunError(f"{name} failed: {error}, perhaps for lack of memory") from None
    finally:
        if kernel.has_kernel:
            asyncio.run(kernel.shutdown_kernel(now=True))  # type: ignore[arg-type]
    del notebook.cells[-1]
    for cell in notebook.cells:  # papermill takes sys.exit(0) for a success
        if any(output.output_type == "error" for output in cell.get("outputs", [])):
            raise RunError(
                f"{name} ended early in cell In [{cell.execution_count}], so nothing is saved; "
                "let every cell run to its end"
            )
    if name not in manifests.read(kernel.stage):
        advice = "its figures are only in the executed notebook; docs/extending.md has an example"
        tqdm.write(f"{name} does not call notebook.start, so {advice}", file=sys.stderr)
        paperlib.notebook.Report(name, kernel.stage, job.cell | job.overrides)
    tqdm.write(f"{name}: done in {time.monotonic() - started:.0f} s", file=sys.stderr)
    return normalise(notebook, marks_cells=not job.is_ours)


def _cause(error: papermill.PapermillExecutionError) -> str:
    """Our refusal of a value says all that is needed. Any other error keeps its traceback."""
    traceback = "\n".join(frame.rstrip() for frame in error.traceback)
    files = re.findall(r"^ *File (.+):\d+", traceback, re.MULTILINE)
    is_ours = not files or Path(files[-1]).expanduser().resolve().is_relative_to(PACKAGE)
    if is_ours and error.ename in ("ValueError", "RunError"):
        return error.evalue
    return f"\n{traceback}"
