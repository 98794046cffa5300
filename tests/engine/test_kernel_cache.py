"""Machine code on disk is never stale, and never needed."""

import sys
from importlib import import_module, invalidate_caches

import pytest

_OUTER = """
from slda_engine.jit import kernel
from toy.inner import (
    scaled,
)

@kernel
def outer(x):
    return scaled(x) + 1
"""
_INNER = """
from slda_engine.jit import kernel
from toy import constants

@kernel
def scaled(x):
    return constants.FACTOR * x
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Imports a package afresh, as a new process would after an upgrade to that factor."""
    folder = tmp_path / "toy"
    folder.mkdir()
    (folder / "outer.py").write_text(_OUTER)
    (folder / "inner.py").write_text(_INNER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        import_module("slda_engine.kernel_cache")._digest.cache_clear()

    def start(factor):
        (folder / "constants.py").write_text(f"FACTOR = {factor}")
        forget()
        invalidate_caches()
        return import_module("toy.outer").outer

    yield start
    forget()


def test_a_kernel_is_loaded_until_code_that_it_calls_changes(toy):
    assert toy(2)(10) == 21
    again = toy(2)
    assert (again(10), sum(again.stats.cache_hits.values())) == (21, 1)
    assert toy(3)(10) == 31


def test_a_kernel_runs_when_its_cache_cannot_be_written(toy, tmp_path):
    outer = toy(2)
    (folder,) = (tmp_path / "cache").iterdir()
    folder.rmdir()
    folder.write_text("in the way")
    assert outer(10) == 21


def test_a_kernel_runs_when_its_cache_is_cut_short(toy, tmp_path):
    toy(2)(10)
    files = list(tmp_path.glob("cache/*/*.nb?"))
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[:40])
    assert toy(2)(10) == 21
