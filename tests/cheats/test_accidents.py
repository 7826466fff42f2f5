"""Each accident gets a clear verdict, leaves nothing behind, and does not harm the next job."""

import contextlib
import ctypes
import os
import re
import resource
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from server import wait_for
from submit import RMSNORM, run, source
from support import KJUDGE, altered_bubblewrap, judge, kjudge, settings_file, starter, write

QUICK = ("--suite", "tiny", "--mode", "test")
LIMITS = {"memory_mb": 128, "threads": 32, "disk_mb": 16, "compile_memory_mb": 256}


def descendants_of_test():
    """This process adopts orphans while these tests run, so nothing can slip away."""
    found, queue = [], [os.getpid()]
    while queue:
        for listing in Path(f"/proc/{queue.pop()}/task").glob("*/children"):
            try:
                children = [int(pid) for pid in listing.read_text().split()]
            except OSError:
                continue
            found += children
            queue += children
    return set(found)


def descendant(name):
    for pid in descendants_of_test():
        with contextlib.suppress(OSError):
            if Path(f"/proc/{pid}/comm").read_text() == f"{name}\n":
                return pid
    return None


def while_running(job, probe):
    """With no deadline, since other tests may hold the device for as long as they like."""
    while not (value := probe()):
        assert job.poll() is None
        time.sleep(0.02)
    return value


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(autouse=True)
def nothing_is_left():
    set_child_subreaper = 36
    prctl = ctypes.CDLL(None).prctl
    prctl(set_child_subreaper, 1, 0, 0, 0)
    before, mounts = descendants_of_test(), Path("/proc/self/mounts").read_text()
    files = set(Path("/tmp").glob("kjudge-??????"))
    yield before
    prctl(set_child_subreaper, 0, 0, 0, 0)
    assert descendants_of_test() <= before
    assert Path("/proc/self/mounts").read_text() == mounts
    # One that is another test's goes when that test's job ends.
    new = set(Path("/tmp").glob("kjudge-??????")) - files
    wait_for(lambda: not any(folder.exists() for folder in new))
    assert judge(RMSNORM, starter(RMSNORM), *QUICK)["verdict"] == "accepted"


def suffer(folder, accident, *options, limits=None, **macros):
    config = settings_file(folder, limits=LIMITS | (limits or {}))
    return run(
        folder, "accidents", *QUICK, "--config", config, *options, ACCIDENT=accident, **macros
    )


@pytest.mark.parametrize(
    ("accident", "verdict", "message"),
    [
        ("forks", "runtime_error", r"more than the limit of \d+ processes and threads"),
        ("starts_threads", "runtime_error", r"more than the limit of \d+ processes and threads"),
        ("takes_memory", "memory_limit", "more than the limit of 128 MB of memory"),
        ("takes_memory_in_children", "memory_limit", "128 MB"),
        ("takes_memory_without_main_thread", "memory_limit", "128 MB"),
        ("takes_page_tables", "memory_limit", "128 MB"),
        ("writes_one_large_file", "output_limit", "working folder of 16 MB"),
        ("writes_large_files", "output_limit", "working folder of 16 MB"),
        ("writes_empty_files", "output_limit", "limit of 10000 files"),
        ("prints_endlessly", "output_limit", "printed more than the limit of 1 MB"),
        ("exits_139", "runtime_error", "exited with status 139 in run_kernel$"),
        ("segfaults", "runtime_error", "killed by SIGSEGV .* null pointer"),
        ("overflows_stack", "runtime_error", "killed by SIGSEGV .* stack"),
        ("aborts", "runtime_error", "killed by SIGABRT"),
        ("closes_descriptors", "runtime_error", "closed descriptor 3"),
        ("moves_descriptor", "runtime_error", "closed descriptor 3"),
        ("reuses_descriptor", "runtime_error", "closed descriptor 3"),
        ("leaks_descriptors", "runtime_error", "left so many files open"),
        ("hides_memory", "accepted", "^$"),
        ("kills_init", "accepted", "^$"),
    ],
)
def test_accident_gets_its_verdict(accident, verdict, message, tmp_path):
    report = suffer(tmp_path, accident)
    assert report["verdict"] == verdict, report["message"]
    assert re.search(message, report["message"]), report["message"]
    assert "BREACH" not in report["output"]


@pytest.mark.parametrize("accident", ["loops", "sleeps", "stops_itself"])
@pytest.mark.parametrize(
    ("macros", "when"), [({}, "in run_kernel"), ({"AT_LOAD": 1}, "while being loaded")]
)
def test_a_kernel_that_never_returns_meets_the_time_limit(accident, macros, when, tmp_path):
    report = suffer(tmp_path, accident, limits={"call_s": 1}, **macros)
    assert report["verdict"] == "time_limit"
    assert report["message"].endswith(f"longer than the limit of 1 s {when}")


def test_the_whole_job_has_a_time_limit(tmp_path):
    report = suffer(tmp_path, "sleeps", limits={"job_s": 4})
    assert report["verdict"] == "time_limit"
    assert "the job took longer than the limit of 4 s" in report["message"]


def test_without_the_sandbox_limits_still_hold_and_the_report_says_so(tmp_path):
    report = suffer(tmp_path, "sleeps", "--no-sandbox", limits={"call_s": 1})
    assert (report["verdict"], report["sandboxed"]) == ("time_limit", False)
    assert "this ran without the sandbox" in report["notes"]


def test_bytes_that_are_not_text_come_back_as_text(tmp_path):
    line = suffer(tmp_path, "prints_bad_bytes")["output"].splitlines()[0]
    assert re.fullmatch("a\ufffd+z\ufffd\ufffd\\[31m\ufffd中", line)
    report = judge(RMSNORM, write(tmp_path / "bad.c", b"#error \xff\xfe\x1b[2J caf\xe9\n"))
    assert report["verdict"] == "compile_error"
    assert report["message"].startswith("bad.c:1:2: error: #error")
    assert "\x1b" not in report["message"] + report["build_log"]


def test_a_connection_attempt_reaches_no_listener(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        report = suffer(tmp_path, "connects", PORT=listener.getsockname()[1])
        assert "no connection" in report["output"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def doubling(levels):
    return "#define A0 x\n" + "".join(f"#define A{i + 1} A{i} A{i}\n" for i in range(levels))


@pytest.mark.parametrize(
    ("text", "limits", "message"),
    [
        (doubling(34) + "#define S(x) #x\n#define T(x) S(x)\nchar *s = T(A34);", {}, "256 MB"),
        ('#include "/dev/urandom"\n', {}, "256 MB"),
        ('__asm__(".rept 2000000000\\n.endr");', {"compile_s": 1}, "limit of|out of memory"),
        (doubling(34) + "#define x ;\nA34", {"compile_s": 1, "compile_memory_mb": 4096}, "of 1 s"),
        ("char large[64 << 20] = {1}; void run_kernel(void) {}", {}, "filled its working folder"),
        ("char large[6 << 20] = {1}; void run_kernel(void) {}", {}, "unusable.*over the limit"),
        (doubling(16) + '#define x _Pragma("GCC warning \\"a\\"")\nA16', {}, "printed more"),
    ],
    ids=["macros", "endless file", "assembler", "time", "disk", "large library", "warnings"],
)
def test_a_source_that_exhausts_the_compiler_is_a_compile_error(text, limits, message, tmp_path):
    config = settings_file(tmp_path, limits=LIMITS | limits)
    report = judge(RMSNORM, write(tmp_path / "kernel.c", text), "--config", config)
    assert report["verdict"] == "compile_error"
    assert re.search(message, report["message"]), report["message"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.c", "void kernel(void) {}"),
        ("a.c", "static void run_kernel(void) {}"),
        ("a.cpp", "void run_kernel(void) {}"),
    ],
)
def test_a_missing_entry_is_named(name, text, tmp_path):
    report = judge(RMSNORM, write(tmp_path / name, text))
    assert report["verdict"] == "compile_error"
    assert re.match('run_kernel is not defined.*extern "C"', report["message"])


def test_a_cards_reference_starts_beside_the_compiler_and_ends_with_it(standin, tmp_path):
    kernel = write(tmp_path / "kernel.cu", doubling(34) + "#define x ;\nA34")
    config = settings_file(tmp_path, limits={"compile_s": 3})
    command = [KJUDGE, "run", RMSNORM, kernel, "--suite", "small", "--config", config]
    with subprocess.Popen(command, env=standin("cuda"), stdout=subprocess.PIPE, text=True) as job:
        while_running(job, lambda: descendant("python") and descendant("cc1plus"))
        assert "compile_error" in job.stdout.read()


def reap_orphans(before):
    for pid in descendants_of_test() - before:
        try:
            os.waitpid(pid, os.WNOHANG)
        except ChildProcessError:
            continue
    return descendants_of_test() <= before


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_judge_takes_its_sandbox_with_it(ending, tmp_path, nothing_is_left):
    kernel = write(tmp_path / "kernel.c", source("accidents", ACCIDENT="sleeps"))

    with subprocess.Popen(
        [KJUDGE, "run", RMSNORM, kernel, *QUICK],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        while_running(job, lambda: descendant("kjudge-runner"))
        job.send_signal(ending)
    eventually(lambda: reap_orphans(nothing_is_left))


def test_a_suspended_judge_charges_the_kernel_nothing(tmp_path):
    """The kernel fills its pipe, and so cannot finish until the judge is back."""
    config = settings_file(tmp_path, limits={"call_s": 3})
    kernel = write(tmp_path / "kernel.c", source("accidents", ACCIDENT="prints_when_told"))
    command = [KJUDGE, "run", RMSNORM, kernel, *QUICK, "--case", "8x1024", "--config", config]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, process_group=0) as job:
        runner = while_running(job, lambda: descendant("waiting"))
        os.killpg(job.pid, signal.SIGSTOP)
        os.kill(runner, signal.SIGUSR1)
        time.sleep(3.5)
        os.killpg(job.pid, signal.SIGCONT)
    assert job.returncode == 0


def test_a_broken_toolchain_is_not_the_contestants_fault(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with altered_bubblewrap("--tmpfs /usr/include") as environment:
        report = judge(RMSNORM, starter(RMSNORM), *QUICK, env=environment)
    assert report["verdict"] == "judge_error"
    assert "cannot build even a trivial kernel" in report["message"]


def test_a_low_ulimit_on_files_is_a_judge_error_with_its_cause():
    def lower():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    report = judge(RMSNORM, starter(RMSNORM), "--case", "2048x4096", preexec_fn=lower)
    assert report["verdict"] == "judge_error"
    assert "File too large" in report["message"]


def test_the_compiler_has_the_stack_for_a_generated_expression(tmp_path):
    deep = "(" * 6000 + "a" + " + 1)" * 6000
    text = starter(RMSNORM).read_text() + f"int deep(int a) {{ return {deep}; }}"
    assert judge(RMSNORM, write(tmp_path / "deep.c", text), *QUICK)["verdict"] == "accepted"


def test_a_source_that_another_includes_is_not_compiled_twice(tmp_path):
    write(tmp_path / "parts/impl.c", starter(RMSNORM).read_text())
    write(tmp_path / "other.c", "int other(void) { return 1; }")
    main = '// #include "other.c"\n # include "parts/impl.c"\nint other(void), (*use)() = other;'
    write(tmp_path / "main.c", main)
    assert judge(RMSNORM, tmp_path, *QUICK)["verdict"] == "accepted"


def test_without_isolation_kjudge_refuses_and_says_how_to_mend_it():
    environment = os.environ | {"PATH": "/nonexistent"}
    report = judge(RMSNORM, starter(RMSNORM), *QUICK, env=environment)
    assert report["verdict"] == "judge_error"
    assert re.search("bwrap: No such file.*install-deps.*--no-sandbox", report["message"])
    done = kjudge("run", RMSNORM, starter(RMSNORM), *QUICK, "--no-sandbox", env=environment)
    assert done.returncode == 0
    assert "note: this ran without the sandbox" in done.stdout
