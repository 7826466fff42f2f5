"""The sandbox on hosts as they come: in a GPU container, with Python in a private folder, with an
old bubblewrap, and with a card that belongs to a group. Each test changes a mount namespace of its
own, which takes root."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from cards import PROBE, RMSNORM, probe_kernel
from standin import VENDORS
from support import BUILD, settings_file, starter, write

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="making such a host takes root")

COVER_PROC = "mount -t tmpfs none /proc/driver"
WITHOUT_SYS_ADMIN = ("setpriv", "--bounding-set=-sys_admin")
AS_USER = ("setpriv", "--reuid=4321", "--regid=4321", "--clear-groups")
USERS = {"privileged root": (), "root": WITHOUT_SYS_ADMIN, "user": AS_USER}
TINY = ("--suite", "tiny", "--case", "8x1024", "--mode", "test")


@pytest.fixture(scope="module")
def public():
    """A folder that any user can enter, with a copy of kjudge."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o1777)
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, folder / part, symlinks=True)
        yield folder


def public_standin(standin, public, vendor, **settings):
    environment = standin(vendor, **settings)
    toolkit = next(iter(map(environment.get, VENDORS[vendor].variables(public))))
    copy = shutil.copytree(toolkit, tempfile.mkdtemp(dir=public), dirs_exist_ok=True)
    return {name: value.replace(toolkit, copy) for name, value in environment.items()}


def on_host(public, set_up, user, *arguments, env=os.environ):
    """The command's result. It has a /tmp of its own, for the devices' locks."""
    script = f"""set -e; {set_up}
        exec 7<{public}; mount -t tmpfs none /tmp; mkdir -p {public}
        mount --no-canonicalize --bind /proc/self/fd/7 {public}; exec 7<&- "$@" """
    command = ["unshare", "-m", "sh", "-c", script, "sh", *user, public / "bin/kjudge", *arguments]
    environment = env | {"XDG_CACHE_HOME": "/tmp/cache"}
    return subprocess.run(command, env=environment, cwd=public, capture_output=True, text=True)


def judge_on_host(public, set_up, user, *arguments, **options):
    done = on_host(public, set_up, user, "run", *arguments, "--json", **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("user", USERS)
def test_a_kernel_is_judged_where_a_container_covers_part_of_proc(public, user):
    source = shutil.copy(starter(RMSNORM), public)
    report = judge_on_host(public, COVER_PROC, USERS[user], RMSNORM, source, *TINY)
    assert report["verdict"] == "accepted", report["message"]


LOOK_AROUND = r"""static int once; if (!once++) {
    char path[64], line[256];
    std::thread([&] {
        snprintf(path, sizeof path, "/proc/self/task/%d/comm", gettid());
        FILE *name = fopen(path, "wb");
        printf("named %d", name && fputs("driver", name) >= 0 && fclose(name) == 0);
    }).join();
    glob_t found = {};
    glob("{/proc,/.proc,/proc/self/..}/[0-9]*/cmdline", GLOB_BRACE, 0, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        line[fread(line, 1, 255, fopen(found.gl_pathv[i], "r"))] = 0;
        if (!strstr(line, "kjudge-runner") && !strstr(line, "/init")) printf(", sees %s", line);
    }
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strstr(line, "CapPrm") || strstr(line, "CapAmb"))
            printf(", %lu", strtoul(line + 8, 0, 16));
    printf(", %d %d %s", access("/proc/cpuinfo", R_OK), mkdir("/proc/x", 0700),
           getpwuid(getuid())->pw_name);
}"""
HEADERS = "".join(f"#include <{name}>\n" for name in ("glob.h", "pwd.h", "sys/stat.h", "thread"))


@pytest.mark.parametrize("user", ["root", "user"])
def test_a_driver_there_can_name_its_threads_and_no_other_process_shows(standin, public, user):
    environment = public_standin(standin, public, "cuda")
    job = (
        public / "lib/kjudge/probe",
        probe_kernel(public, LOOK_AROUND, HEADERS),
        "--suite",
        "small",
    )
    report = judge_on_host(public, COVER_PROC, USERS[user], *job, env=environment)
    assert report["verdict"] == "accepted", report["message"]
    assert report["output"] == "named 1, 0, 0, 0 -1 nobody"


USE_LIBRARIES = """
import multiprocessing, os, pwd, shutil
def run_kernel(x, y, N, spin_us):
    with multiprocessing.Lock():
        print(pwd.getpwuid(os.getuid()).pw_name, shutil.copy2(__file__, "copy"))
    y.copy_(x)
"""


def test_root_without_sys_admin_runs_a_python_in_a_private_folder(public, tmp_path):
    tmp_path.chmod(0o700)
    problem = shutil.copytree(PROBE, public / "open")
    data = json.loads((problem / "problem.json").read_text())
    write(problem / "problem.json", json.dumps(data | {"python": {"rules": "open"}}))
    # This interpreter's packages, by way of a folder that only its owner can enter.
    private = public / "private"
    private.mkdir(0o700)
    os.chown(private, 4321, 4321)
    (private / "venv").symlink_to(Path(os.environ["KJUDGE_PYTHON"]).parents[1])
    environment = os.environ | {"KJUDGE_PYTHON": str(private / "venv/bin/python")}
    job = (
        problem,
        write(public / "kernel.py", USE_LIBRARIES),
        "--suite",
        "small",
        "--mode",
        "test",
    )
    report = judge_on_host(public, COVER_PROC, WITHOUT_SYS_ADMIN, *job, env=environment)
    assert report["verdict"] == "accepted", report["message"]
    assert report["output"].startswith("nobody copy\n")


def test_a_bubblewrap_without_size_still_gives_a_limited_folder(public):
    script = f"""#!/bin/sh
        case "$*" in *--size*) echo "bwrap: Unknown option --size" && exit 1 ;; esac
        exec {shutil.which("bwrap")} "$@"
    """
    write(public / "old/bwrap", script).chmod(0o755)
    kernel = """#include <stdio.h>
        #include <sys/statvfs.h>
        void run_kernel(void) {
            struct statvfs disk;
            statvfs("/tmp", &disk);
            printf("%lu MB", disk.f_blocks * disk.f_frsize >> 20);
        }"""
    job = (RMSNORM, write(public / "disk.c", kernel), *TINY)
    job += ("--config", settings_file(public, limits={"disk_mb": 48}))
    environment = os.environ | {"PATH": f"{public}/old:{os.environ['PATH']}"}
    assert judge_on_host(public, "true", (), *job, env=environment)["output"] == "48 MB"


def with_node(name, mode):
    return f"""d=$(mktemp -d -p .); mount -t tmpfs -o mode=755 none $d; mkdir $d/shm
        cp -a /dev/null /dev/zero /dev/full /dev/urandom $d
        mknod -m {mode} $d/{name} c 1 3; chgrp 4444 $d/{name}; mount --move $d /dev"""


@pytest.mark.parametrize(
    ("user", "mode", "may_open"),
    [
        ((), 660, True),
        ((*AS_USER[:-1], "--groups=4444"), 660, True),
        ((), 600, False),
        (AS_USER, 660, False),
    ],
    ids=["root", "member", "root's alone", "no member"],
)
@pytest.mark.parametrize(("vendor", "node"), [("maca", "mxcd"), ("ascend", "davinci_manager")])
def test_a_node_needs_its_group(standin, public, vendor, node, user, mode, may_open):
    environment = public_standin(standin, public, vendor, node=f"/dev/{node}")
    command = ("devices", f"{vendor}:0", "--check")
    done = on_host(public, with_node(node, mode), user, *command, env=environment)
    assert done.returncode == (0 if may_open else 3), done.stderr
    assert may_open or f"may not open /dev/{node}: " in done.stderr


@pytest.mark.parametrize("name", ["starter.c", "starter.cu"])
def test_gcc_12_is_taken_where_it_stands_beside_an_older_default(public, name):
    """As on Ubuntu 22.04."""
    programs = Path(tempfile.mkdtemp(dir=public))
    programs.chmod(0o755)
    for program in ("gcc", "g++"):
        write(programs / f"{program}-11", "#!/bin/sh\nexit 1\n").chmod(0o755)
        (programs / program).symlink_to(f"{program}-11")
        (programs / f"{program}-12").symlink_to(Path("/usr/bin", program).resolve())
    source = shutil.copy(starter(RMSNORM).with_name(name), public)
    set_up = f"mount -t overlay none -o lowerdir={programs}:/usr/bin /usr/bin"
    without_nvcc = os.environ | {"CUDA_HOME": "/nonexistent"}
    report = judge_on_host(public, set_up, (), RMSNORM, source, *TINY, env=without_nvcc)
    assert report["verdict"] == "accepted", report["message"]
