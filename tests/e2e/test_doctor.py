"""`kjudge doctor` passes on a sound host, and fails where the sandbox is absent or leaks."""

import json
import os

from support import altered_bubblewrap, kjudge


def examine(**options):
    done = kjudge("doctor", "--json", **options)
    result = json.loads(done.stdout)
    assert done.returncode == (0 if result["ok"] else 3)
    assert all(bool(check["remedy"]) == (check["status"] != "ok") for check in result["checks"])
    return {check["name"]: check for check in result["checks"]}


def failed(checks):
    return {name for name, check in checks.items() if check["status"] == "failed"}


def test_a_sound_host_passes_every_check():
    checks = examine()
    assert not failed(checks)
    assert set(checks) >= {
        "a kernel is confined",
        "the compiler is confined",
        *(f"the {limit} limit holds" for limit in ("time", "memory", "thread", "disk", "output")),
        "the clock reads a spin of 200 µs",
        "cpu accepts a right kernel in c",
        "a wrong kernel is rejected",
        "the host is idle",
        "the frequency is steady",
        "the core's speed is steady",
    }


def test_a_host_without_bubblewrap_gets_the_remedy():
    checks = examine(env=os.environ | {"PATH": "/nonexistent"})
    assert failed(checks) == {"the sandbox starts"}
    assert "bwrap: No such file" in checks["the sandbox starts"]["detail"]
    assert "deploy/install-deps" in checks["the sandbox starts"]["remedy"]


def test_a_sandbox_that_shows_the_hosts_files_is_found_out():
    with altered_bubblewrap("--ro-bind /etc/passwd /etc/passwd") as environment:
        checks = examine(env=environment)
    assert failed(checks) == {"a kernel is confined", "the compiler is confined"}
    assert "read a file of the host" in checks["a kernel is confined"]["detail"]


def test_a_single_core_is_warned_of():
    core = min(os.sched_getaffinity(0))
    checks = examine(preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    assert checks["the judge has a core of its own"]["status"] == "warning"
    assert not failed(checks)
