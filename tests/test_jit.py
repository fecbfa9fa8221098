import os
import shutil
import subprocess
import sys
from pathlib import Path

from paperlib import jit


def test_a_warm_cache_notices_a_change_in_another_module(tmp_path):
    package = tmp_path / "small"
    package.mkdir()
    shutil.copy(jit.__file__, package)
    caller = "from small import jit, inner\n@jit.compiled\ndef outer(): return inner.factor()\n"
    (package / "__init__.py").write_text(caller)

    def run(factor):
        (package / "inner.py").write_text(
            f"from small import jit\n@jit.inlined\ndef factor(): return {factor}\n"
        )
        code = "from small import outer; print(outer(), len(outer.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(
            [sys.executable, "-Bc", code], cwd=tmp_path, env=environment, text=True
        ).split()

    assert [run(1.0), run(1.0), run(1.01)] == [["1.0", "0"], ["1.0", "1"], ["1.01", "0"]]
    assert not list(Path(package).rglob("*.nbi"))
