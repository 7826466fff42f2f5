"""python fork_server.py "MODULE..." SCRIPT [ARGUMENT...] imports the modules, and then runs the
script in a fork for each sandbox that asks. The rest of it is in sandbox/join.c.

The server runs on the host, in an empty private folder, with a sandbox's environment. It is told
nothing of any job, and every fork starts from the same memory."""

import ctypes
import gc
import importlib
import os
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

LIBRARY = Path(__file__).parents[1] / "libkjudge-join.so"
JOINED, EXPIRED, ABANDONED = range(3)
LAST_OWN_FD = 4
AT_BASE = 7
WORKING_FOLDER = "/tmp"


def mappings() -> list[list[str]]:
    lines = Path("/proc/self/maps").read_text(errors="replace").splitlines()
    return [line.split(maxsplit=5) for line in lines]


def restart_through_loader() -> None:
    """/proc/self/exe leads a fork to its program on the host's own mount, which is not read-only,
    and the judge's user may own the interpreter. The dynamic loader belongs to root."""
    getauxval = ctypes.CDLL(None).getauxval
    getauxval.restype = ctypes.c_ulong
    base = getauxval(AT_BASE)
    for addresses, *_, path in mappings():
        if base and int(addresses.split("-")[0], 16) == base:
            program = os.readlink("/proc/self/exe")
            os.execv(path, [path, "--argv0", sys.executable, program, *sys.orig_argv[1:]])


def find_shared_state() -> str:
    """Whatever would lead out of a sandbox or into another, or not survive a fork."""
    program = os.stat("/proc/self/exe")
    if program.st_uid != 0 or program.st_mode & 0o022:
        return f"a sandbox could change {os.readlink('/proc/self/exe')}"
    if len(os.listdir("/proc/self/task")) > 1:
        return "a library starts a thread when it is imported"
    for fd in map(int, os.listdir("/proc/self/fd")):
        if fd > LAST_OWN_FD and os.path.lexists(link := f"/proc/self/fd/{fd}"):
            return f"a library keeps {os.readlink(link)} open"
    # A mapping that is read-only now may be made writable, unless its flags lack "mw".
    for line in Path("/proc/self/smaps").read_text(errors="replace").splitlines():
        if line.startswith("VmFlags:") and {"ms", "mw"} <= set(line.split()):
            return "a library maps shared memory when it is imported"
    return ""


def prepare(modules: list[str]) -> str:
    """Returns why this process must not be forked, or nothing."""
    gc.disable()
    try:
        for name in modules:
            importlib.import_module(name)
    except BaseException as error:
        return f"importing failed with {error!r}"
    gc.freeze()
    return find_shared_state()


def settle(folders: list[str]) -> None:
    """Makes the fork what a new interpreter in its sandbox would be."""
    os.environ.update(dict.fromkeys(["HOME", "TMPDIR", "PWD"], WORKING_FOLDER))
    tempfile.tempdir = None
    # A library may have noted these for its cache. They are now in the sandbox's own /tmp.
    for folder in folders:
        os.makedirs(folder, exist_ok=True)
    sys.modules["torch"].default_generator.seed()
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()


def main() -> None:
    restart_through_loader()
    home = Path.cwd()
    refusal = prepare(["pkgutil", "torch", *sys.argv[1].split()])
    folders = [folder for folder, _, _ in os.walk(home)]
    library = ctypes.PyDLL(str(LIBRARY))
    for hook in "BeforeFork", "AfterFork_Child":
        getattr(ctypes.pythonapi, f"PyOS_{hook}").restype = None
    ctypes.pythonapi.PyOS_BeforeFork()
    result = library.join_serve(refusal.encode(errors="replace"))
    if result != JOINED:
        if result == ABANDONED:
            shutil.rmtree(home.parent, ignore_errors=True)
        os._exit(0)
    ctypes.pythonapi.PyOS_AfterFork_Child()
    settle(folders)
    del sys.argv[:2]
    runpy.run_path(sys.argv[0], run_name="__main__")


main()
