"""A kernel that has been built before is not built again, and is never taken for another."""

import os

import pytest
from support import altered_bubblewrap, judge, settings_file, starter, write

RMSNORM = "fused_add_rmsnorm"
QUICK = ("--suite", "tiny", "--mode", "test")
NO_COMPILER = f"--ro-bind /dev/null {os.path.realpath('/usr/bin/gcc')}"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/kjudge/builds"


def kernel_in(folder, word="one"):
    text = '#warning careful\n#include <stdio.h>\n#include "word.h"\n'
    text += "__attribute__((constructor)) static void greet(void) { puts(WORD); }\n"
    write(folder / "kernel/word.h", f'#define WORD "{word}"\n')
    return write(folder / "kernel/main.c", text + starter(RMSNORM).read_text()).parent


def test_the_same_files_need_no_compiler_and_keep_their_warnings(cache, tmp_path):
    first = judge(RMSNORM, kernel_in(tmp_path), *QUICK)
    with altered_bubblewrap(NO_COMPILER) as broken:
        again = judge(RMSNORM, kernel_in(tmp_path), *QUICK, env=broken)
        other = judge(RMSNORM, kernel_in(tmp_path, "two"), *QUICK, env=broken)
    assert (again["verdict"], other["verdict"]) == ("accepted", "judge_error")
    assert "careful" in first["build_log"]
    assert again["build_log"] == first["build_log"]


def test_a_changed_header_or_limit_builds_again(cache, tmp_path):
    assert judge(RMSNORM, kernel_in(tmp_path), *QUICK)["output"] == "one\n"
    kernel = kernel_in(tmp_path, "two")
    assert judge(RMSNORM, kernel, *QUICK)["output"] == "two\n"
    tight = settings_file(tmp_path, limits={"compile_memory_mb": 16})
    assert judge(RMSNORM, kernel, *QUICK, "--config", tight)["verdict"] == "compile_error"


@pytest.mark.parametrize("kept_bytes", [0, 70, 80, 9000])
def test_a_damaged_entry_is_built_again(cache, tmp_path, kept_bytes):
    judge(RMSNORM, kernel_in(tmp_path), *QUICK)
    (entry,) = cache.iterdir()
    os.truncate(entry, kept_bytes)
    assert judge(RMSNORM, kernel_in(tmp_path), *QUICK)["verdict"] == "accepted"


def test_an_entry_with_a_hole_in_it_is_built_again(cache, tmp_path):
    """As after a power cut."""
    judge(RMSNORM, kernel_in(tmp_path), *QUICK)
    (entry,) = cache.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(whole[:4096] + bytes(4096) + whole[8192:])
    assert judge(RMSNORM, kernel_in(tmp_path), *QUICK)["verdict"] == "accepted"


def test_nothing_built_outside_the_sandbox_is_kept(cache, tmp_path):
    assert judge(RMSNORM, kernel_in(tmp_path), *QUICK, "--no-sandbox")["verdict"] == "accepted"
    assert not cache.exists()
