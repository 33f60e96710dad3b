import os
import subprocess
import sys

import pytest

from tests.parts import ROOT

CALLER = """
from pipelines.kernel import kernel
from sums.step import step

@kernel
def twice(n):
    return step(step(n))
"""
CALLEE = """
from pipelines.kernel import kernel
from sums.sizes import SIZE

@kernel
def step(n):
    return n + SIZE
"""


@pytest.fixture
def python(tmp_path):
    """Runs code in a new process, beside a package whose kernel spans three files."""
    (tmp_path / "sums").mkdir()
    for name, text in {
        "__init__": "",
        "twice": CALLER,
        "step": CALLEE,
        "sizes": "SIZE = 1",
    }.items():
        (tmp_path / "sums" / f"{name}.py").write_text(text)
    variables = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}

    def run(code):
        command = [sys.executable, "-c", f"from sums.twice import twice\n{code}"]
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).strip()

    return run


def test_a_change_in_another_file_is_compiled_in(python, tmp_path):
    code = "print(twice(0), len(twice.stats.cache_hits))"
    assert [python(code), python(code)] == ["2 0", "2 1"]
    (tmp_path / "sums/sizes.py").write_text("SIZE = 5")
    assert python(code) == "10 0"


def test_compiling_can_be_forbidden_while_loading_is_not(python):
    code = """
from pipelines.kernel import NotCompiled, without_compiling
try:
    with without_compiling():
        print(twice(0))
except NotCompiled:
    print("cold", twice(0))
"""
    assert [python(code), python(code)] == ["cold 2", "2"]


def test_workers_that_miss_a_kernel_together_compile_it_once(python):
    code = """
import multiprocessing
context = multiprocessing.get_context("fork")
together = context.Barrier(3)
def work(_):
    together.wait()
    return twice(0), len(twice.stats.cache_misses)
with context.Pool(3) as pool:
    print(sorted(pool.map(work, range(3), chunksize=1)))
"""
    assert python(code) == "[(2, 0), (2, 0), (2, 1)]"


@pytest.mark.parametrize(("is_terminal", "notices"), [(True, 1), (False, 0)])
def test_a_terminal_is_told_of_compiling_once(python, is_terminal, notices):
    code = f"""
import io, sys
from inkridge.progress import explain_compiling
sys.stderr = io.StringIO()
sys.stderr.isatty = lambda: {is_terminal}
explain_compiling()
twice(0)
print(sys.stderr.getvalue().count("Compiling"))
"""
    assert [python(code), python(code)] == [str(notices), "0"]
