"""Run one notebook through papermill, in a kernel of the calling environment."""

import json
import logging
import os
import re
import sys
from pathlib import Path
from typing import Any

import nbformat
import papermill
import zmq
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill.iorw import load_notebook_node

from paperlib.runner.normalise import normalise
from paperlib.runner.project import RUN_VARIABLE, RunError

COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")


def execute(
    path: Path, overrides: dict[str, Any], stage: Path, **instructions: Any
) -> NotebookNode:
    """Return the notebook as run and normalised; its figures are left in `stage`."""
    notebook = load_notebook_node(nbformat.read(path, as_version=4))
    notebook.cells = [
        cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags
    ]
    environment = os.environ | {
        RUN_VARIABLE: json.dumps({"stage": str(stage), **instructions}),
        "IPYTHONDIR": str(stage / "ipython"),  # no personal start-up scripts
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PYTHONHASHSEED": "0",
    }
    if not sys.stderr.isatty():
        environment["TQDM_DISABLE"] = "1"  # in a log file, a line a notebook is progress enough
    kernel = OwnKernel(environment, stage)
    # Names are checked already, and papermill's reader stumbles on an = in a comment.
    logging.getLogger("papermill").setLevel(logging.ERROR)
    try:
        notebook = papermill.execute_notebook(
            notebook,
            None,
            parameters=overrides,
            kernel_name="python3",
            language="python",
            km=kernel,
            progress_bar=sys.stderr.isatty() and {"desc": path.stem, "leave": False},
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        traceback = COLOUR_CODES.sub("", "\n".join(error.traceback))
        raise RunError(
            f"{path.stem} failed in cell In [{error.exec_count}]:\n\n{error.source}\n\n{traceback}"
        ) from None
    except DeadKernelError:
        raise RunError(f"{path.stem} failed: its kernel died, perhaps for lack of memory") from None
    finally:
        kernel.stop()
    return normalise(notebook)


class OwnKernel(AsyncKernelManager):
    """A kernel of this very Python: with no folders to search, registered kernels are unseen."""

    def __init__(self, environment: dict[str, str], stage: Path) -> None:
        super().__init__(
            kernel_name="python3",
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(stage / "kernel.json"),
        )
        self.environment = environment
        if self.has_trait("transport_encryption") and zmq.has("curve"):
            self.transport_encryption = "auto"  # or else each kernel starts with a warning

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options | {"env": self.environment})

    def stop(self) -> None:
        """Kill the kernel and its workers at once, busy or not."""
        if self.has_kernel:
            run_sync(self.shutdown_kernel)(now=True)
