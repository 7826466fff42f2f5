"""A submission as people hand it in: an archive, a course's folder, a folder that was built in."""

import gzip
import io
import tarfile
import zipfile

import pytest
from server import Server, submission_form
from support import judge, kjudge, starter, write

RMSNORM = "fused_add_rmsnorm"
GOOD = starter(RMSNORM).read_text()
MAIN = "int main(void) { return 0; }\n"
BUILT_IN = {
    "CMakeLists.txt": "project(k)",
    "src/kernel.c": f'#include "../out/config.h"\n{GOOD}{MAIN}',
    "plot.py": "import matplotlib",
    "out/CMakeCache.txt": "",
    "out/config.h": "#define BUILT 1",
    "out/unused.h": "",
    "out/generated.c": MAIN,
    "out/CMakeFiles/3.25.1/CompilerIdC/CMakeCCompilerId.c": MAIN,
    "build/copy.c": GOOD,
    "kernel.cudafe1.cpp": MAIN,
    "kernel.o": b"\x7fELF\0",
    "venv/lib/site-packages/numpy/tests.c": MAIN,
    "__MACOSX/src/kernel.c": b"\0\5\x16\7",
    "src/._kernel.c": b"\0\5\x16\7",
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(files, mode="w:gz", **fields):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            for field, value in {"size": len(as_bytes(content)), **fields}.items():
                setattr(entry, field, value)
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return packed.getvalue()


def below(folder, files):
    return {f"{folder}{name}": content for name, content in files.items()}


def unpacked(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return folder


PACKED = {
    "k.zip": lambda: zipped(below("作业 1/", BUILT_IN)),
    "from-windows.zip": lambda: zipped({n.replace("/", "\\"): c for n, c in BUILT_IN.items()}),
    "in-gbk.zip": lambda: zipped(below("XXXX/", BUILT_IN)).replace(b"XXXX", "作业".encode("gbk")),
    "k.tar.gz": lambda: tarred(below("./作业/", BUILT_IN)),
    "k.tar": lambda: tarred(BUILT_IN, "w"),
}


@pytest.mark.parametrize("name", ["folder", *PACKED])
def test_build_products_are_left_out_however_it_is_packed(tmp_path, name):
    path = (
        write(tmp_path / name, PACKED[name]()) if name in PACKED else unpacked(tmp_path, BUILT_IN)
    )
    report = judge(RMSNORM, path, "--mode", "test")
    assert report["verdict"] == "accepted", report["message"]


REFUSED = {
    "up": (lambda: zipped({"a/../../k.c": GOOD}), "leads out of its folder"),
    "absolute": (lambda: tarred({"/k.c": GOOD}), "leads out of its folder"),
    "link": (lambda: tarred({"k.c": ""}, type=tarfile.SYMTYPE, linkname="x"), "k.c is a link"),
    "hard-link": (lambda: tarred({"k.c": ""}, type=tarfile.LNKTYPE, linkname="x"), "is a link"),
    "large-source": (lambda: zipped({"k.c": " " * (5 << 20)}), "over the limit of 4194304 bytes"),
    "large-zip": (lambda: zipped({"k.c": " " * (65 << 20)}), "unpacks to over 64 MB"),
    "large-tar": (lambda: gzip.compress(bytes(1 << 20)) * 65, "unpacks to over 64 MB"),
    "many-entries": (lambda: zipped({f"{n}": "" for n in range(20001)}), "over 20000 entries"),
    "many-sources": (lambda: zipped({f"{n}.c": ";" for n in range(65)}), "from 1 to 64 files"),
    "cut-zip": (lambda: zipped({"k.c": GOOD})[:-30], "cannot be unpacked"),
    "cut-tar": (lambda: tarred({"k.c": GOOD})[:-200], "cannot be unpacked"),
    "changed": (lambda: zipped({"k.c": GOOD}, 0).replace(b"float", b"short"), "cannot be unpacked"),
    "twice": (lambda: gzip.compress(tarred({"k.c": GOOD})), "cannot be unpacked"),
    "xz": (lambda: tarred({"k.c": GOOD}, "w:xz"), "send a whole .zip or .tar.gz"),
    "lzma": (lambda: zipped({"k.c": GOOD}, zipfile.ZIP_LZMA), "the usual method"),
    "no-source": (lambda: zipped({"report.pdf": "%PDF"}), "has no source files"),
}


@pytest.mark.parametrize(("pack", "words"), REFUSED.values(), ids=REFUSED)
def test_a_bad_archive_is_refused_with_its_cause_and_writes_nothing(tmp_path, pack, words):
    path = write(tmp_path / "in" / "k.zip", pack())
    done = kjudge("run", RMSNORM, path, cwd=path.parent)
    assert done.returncode == 2
    assert words in done.stderr
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


SKELETON = "def fused_add_rmsnorm(x, residual, weight, eps):\n    raise NotImplementedError\n"
FILLED = "from common.maths import norm\ndef fused_add_rmsnorm(*given):\n    return norm(*given)\n"
COURSE = {
    "checker/test_op.py": "import tilelang\ndef fused_add_rmsnorm(): pass",
    "common/__init__.py": "",
    "common/maths.py": "from . import rounding",
    "common/rounding.py": "",
    "common/unused.py": "",
    "src/ascendc/op_host/norm.cpp": "OP_ADD(Norm);",
    "src/ascendc/op_kernel/norm.cpp": '#include "kernel_operator.h"',
    "src/ascendc/setup.py": "def build(): pass",
    "src/triton/norm.py": f"import triton\n{SKELETON}",
    "src/tilelang/norm.py": f"import tilelang\n{SKELETON}",
}
TRITON = {"src/triton/norm.py": f"import triton\n{FILLED}"}
TILELANG = {"src/tilelang/norm.py": f"import tilelang\n{FILLED}"}


@pytest.mark.parametrize(
    ("filled", "options", "words"),
    [
        ({}, [], "does not run ascendc"),
        (TRITON, [], "does not run triton"),
        (TRITON | TILELANG, [], "solutions in triton and tilelang: choose a language"),
        (TRITON | {"src/C/k.c": GOOD}, [], "solutions in c and triton"),
        (TRITON | {"src/C/k.c": GOOD}, ["--lang", "c"], "accepted"),
        ({"src/C/k.c": GOOD}, [], "accepted"),
    ],
)
def test_a_course_folder_is_judged_in_the_language_that_was_filled_in(
    tmp_path, filled, options, words
):
    """`cpu` names the language that it cannot run."""
    folder = unpacked(tmp_path, COURSE | filled)
    done = kjudge("run", RMSNORM, folder, "--device", "cpu", "--mode", "test", *options)
    assert words in done.stdout + done.stderr


LOADS = """import pathlib
from torch.utils.cpp_extension import load
def fused_add_rmsnorm(x, residual, weight, eps):
    raise ValueError(pathlib.Path(__file__).with_name("k.cpp").read_text())
    load("k", ["k.cpp"])
"""


@pytest.mark.parametrize(
    ("other", "language", "words"),
    [({"k.cpp": "// kept"}, "pytorch", "ValueError: // kept"), ({"k.c": GOOD}, "c", "")],
)
def test_python_keeps_the_files_that_it_loads_unless_they_have_an_entry(
    tmp_path, other, language, words
):
    report = judge(RMSNORM, unpacked(tmp_path, {"k.py": LOADS} | other), "--mode", "test")
    assert report["language"] == language
    assert words in (report["message"] or "")


def test_the_server_stores_and_judges_what_is_in_an_archive(tmp_path):
    course = [("lab.tgz", tarred(below("lab/", COURSE | TRITON | {"src/c/k.c": GOOD})))]
    with Server(tmp_path) as server:
        built_in = server.submit(server.admin, [("k.zip", PACKED["k.zip"]())], mode="test")
        assert server.report(server.admin, built_in)["verdict"] == "accepted"
        assert sorted(server.show(server.admin, built_in)["files"]) == [
            "out/config.h",
            "src/kernel.c",
        ]
        for files, status, words in [
            (course, 400, "solutions in c and triton"),
            ([*course, ("k.c", GOOD.encode())], 400, "send it alone"),
            ([("k.zip", zipped({"k.c": " " * (5 << 20)}))], 413, "over the limit"),
        ]:
            assert words in server.post_form(server.admin, submission_form(files)).refusal(status)
        chosen = server.submit(server.admin, course, language="triton", mode="test")
        assert server.show(server.admin, chosen)["files"] == [
            "common/__init__.py",
            "common/maths.py",
            "common/rounding.py",
            "src/triton/norm.py",
        ]
