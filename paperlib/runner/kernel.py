"""A Jupyter kernel of the calling environment, untouched by the user's own settings."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import zmq
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager

from paperlib.runner.project import RUN_VARIABLE, RunError


class Kernel(AsyncKernelManager):
    """Its notebook saves into `stage`, and `notebook.start` receives the `instructions`."""

    def __init__(self, stage: Path, **instructions: Any) -> None:
        super().__init__(
            # With no folders to search, the only kernel known is that of this very Python.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            kernel_name="python3",
            connection_file=str(stage / "kernel.json"),
        )
        if self.has_trait("transport_encryption") and zmq.has("curve"):
            self.transport_encryption = "auto"  # or else each kernel starts with a warning
        self.stage = stage
        self.abandoned = False
        self.environment = os.environ | {
            RUN_VARIABLE: json.dumps({"stage": str(stage), **instructions}),
            "IPYTHONDIR": str(stage / "ipython"),  # no personal start-up scripts
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "PYTHONHASHSEED": "0",
        }
        if not sys.stderr.isatty():
            self.environment["TQDM_DISABLE"] = "1"  # in a log, a line a notebook is enough

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options | {"env": self.environment})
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
