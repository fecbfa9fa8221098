"""record.json: the versions, parameters and seeds behind each notebook's results."""

import json
import platform
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from paperlib.runner.folder import manifests, write_whole

NUMERICAL = ("numpy", "scipy", "numba", "llvmlite", "pandas")  # these decide the numbers
OTHERS = ("paperlib", "matplotlib", "seaborn", "joblib", "papermill")


def installed(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "not installed"


def write_record(folder: Path, name: str) -> None:
    """Add this notebook's entry, and keep those of the others that have results here."""
    path, made = folder / "record.json", manifests(folder)
    record = json.loads(path.read_bytes()) if path.exists() else {}
    record[name] = {
        "parameters": made[name]["parameters"],
        "python": platform.python_version(),
        "platform": platform.platform(),
        "versions": {package: installed(package) for package in (*NUMERICAL, *OTHERS)},
    }
    current = {notebook: record[notebook] for notebook in made if notebook in record}
    write_whole(path, json.dumps(current, indent=1, ensure_ascii=False) + "\n")
