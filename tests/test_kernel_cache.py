"""Kept machine code is reused while it is right, and a cache in trouble only costs time."""

import errno
import importlib
import sys
from pathlib import Path

import pytest

from desim import kernel_cache

SOURCES = {
    "kit_constants": "FACTOR = 2\nTABLE = __import__('numpy').array([10])",
    "kit_offsets": "OFFSET = 100",
    "kit_inner": (
        "import kit_offsets\nfrom desim.compiled import inner\nfrom kit_constants import TABLE\n"
        "@inner\ndef shifted(x): return x + TABLE[0] + kit_offsets.OFFSET + 1000"
    ),
    "kit_kernel": (
        "from desim.compiled import kernel\nfrom kit_constants import FACTOR\n"
        "from kit_inner import shifted\n@kernel\ndef compute(x): return shifted(FACTOR * x)"
    ),
}


@pytest.fixture
def compute(tmp_path, monkeypatch):
    """Imports the kernel as a new process would. Gives its value at 1, and whether it was kept."""
    monkeypatch.setattr(kernel_cache, "FOLDER", tmp_path / "kernels")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def compute(old="", new=""):
        for name, source in SOURCES.items():
            (tmp_path / f"{name}.py").write_text(source.replace(old, new))
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        compiled = importlib.import_module("kit_kernel").compute
        return compiled(1), bool(compiled.stats.cache_hits)

    return compute


def test_a_change_to_a_callee_or_to_any_constant_is_noticed(compute):
    assert [compute(), compute()] == [(1112, False), (1112, True)]
    assert compute("FACTOR = 2", "FACTOR = 3") == (1113, False)
    assert compute("[10]", "[20]") == (1122, False)
    assert compute("OFFSET = 100", "OFFSET = 200") == (1212, False)
    assert compute("+ 1000", "+ 2000") == (2112, False)
    assert compute("@inner", "# A comment.\n@inner") == (1112, True)


def test_a_damaged_file_is_compiled_again_and_mended(compute):
    compute()
    (path,) = kernel_cache.FOLDER.iterdir()
    whole = path.read_bytes()
    flipped = whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]
    for damaged in (b"", whole[: len(whole) // 2], flipped):
        path.write_bytes(damaged)
        assert [compute(), compute()] == [(1112, False), (1112, True)]


def test_a_full_disk_or_a_blocked_folder_only_costs_time(compute, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        assert compute() == (1112, False)
    kernel_cache.FOLDER.rmdir()  # Nothing was left behind in it.
    kernel_cache.FOLDER.touch()
    assert compute() == (1112, False)
