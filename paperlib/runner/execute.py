"""Run notebooks through papermill, and publish each one's figures once it has finished."""

import logging
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import nbformat
import papermill
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError
from nbconvert.filters.ansi import strip_ansi
from nbformat import NotebookNode
from papermill.iorw import load_notebook_node
from tqdm import tqdm

from paperlib.runner import folder, parameters
from paperlib.runner.kernel import Kernel
from paperlib.runner.normalise import normalise
from paperlib.runner.plan import Job
from paperlib.runner.project import RunError


def run_all(
    planned: list[Job],
    target: Path,
    jobs: int | None,
    scheduler: str | None,
    published: Callable[[Job, NotebookNode], None] = lambda job, notebook: None,
) -> None:
    """Publish each notebook into `target`, up to the first failure or Ctrl-C."""
    # Imports, drawing and analysing logs use one core, so a second notebook keeps the others busy.
    # The later notebooks do the most of that, and go first so as not to be left running alone.
    at_once, planned = (1, planned) if jobs else (2, planned[::-1])
    # We report failures ourselves, and papermill warns wrongly of any = in a comment.
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory(prefix="paperlib-", ignore_cleanup_errors=True) as temporary:
        kernels = [
            Kernel(
                Path(tempfile.mkdtemp(dir=temporary)),
                defaults=parameters.as_source(job.defaults),
                jobs=jobs,
                scheduler=scheduler,
            )
            for job in planned
        ]
        pool = ThreadPoolExecutor(at_once)
        try:
            futures = [pool.submit(_execute, *pair) for pair in zip(planned, kernels, strict=True)]
            for job, kernel, future in zip(planned, kernels, futures, strict=True):
                while not future.done():
                    wait([future], timeout=0.2)  # on Windows, an endless wait ignores Ctrl-C
                notebook = future.result()
                folder.publish(job.path.stem, kernel.stage, target)
                published(job, notebook)
        finally:
            for kernel in reversed(kernels):
                kernel.abandon()
            pool.shutdown(cancel_futures=True)


def _execute(job: Job, kernel: Kernel) -> NotebookNode:
    """Return the notebook as run and normalised; its figures are left in the kernel's stage."""
    name, started = job.path.stem, time.monotonic()
    notebook = load_notebook_node(nbformat.read(job.path, as_version=4))
    notebook.cells = [
        cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags
    ]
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
        traceback = strip_ansi("\n".join(error.traceback))
        raise RunError(
            f"{name} failed in cell In [{error.exec_count}]:\n\n{error.source}\n\n{traceback}"
        ) from None
    except DeadKernelError:
        raise RunError(f"{name} failed: its kernel died, perhaps for lack of memory") from None
    finally:
        if kernel.has_kernel:
            run_sync(kernel.shutdown_kernel)(now=True)
    if name not in folder.manifests(kernel.stage):
        raise RunError(f'{name} must call notebook.start("{name}", globals())')
    tqdm.write(f"{name}: done in {time.monotonic() - started:.0f} s", file=sys.stderr)
    notebook = normalise(notebook)
    notebook.metadata["paperlib"] = {"defaults": parameters.as_source(job.defaults)}
    return notebook
