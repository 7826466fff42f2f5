"""An installed kjudge works with the folders that it was built from gone."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import PROBLEMS, ROOT, judge, kjudge

RMSNORM = "fused_add_rmsnorm"
NOBODY = 65534


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(source, build, prefix):
    """Unoptimised, which builds sooner. References and baselines do not take CFLAGS."""
    build.mkdir(exist_ok=True)
    run(build, os.path.relpath(source, build) + "/configure", f"--prefix={prefix}", "CFLAGS=-O0")
    run(build, "make", f"--jobs={os.cpu_count()}")
    run(build, "make", "install")


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def place():
    """Unlike pytest's own folders, every user can enter it."""
    with tempfile.TemporaryDirectory(prefix="kjudge-install-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def tracked(place):
    """Outside a repository, as in a release, the files that git would not ignore."""
    command = ["ls-files"]
    if not (ROOT / ".git").exists():
        run(place, "git", "init", "--bare", "empty")
        command = [
            f"--git-dir={place}/empty",
            "--work-tree=.",
            "ls-files",
            "-o",
            "--exclude-standard",
        ]
    return set(run(ROOT, "git", *command, "-z").split("\0")[:-1])


@pytest.fixture(scope="module")
def from_clone(place, tracked):
    """Built in the source folder, tests too, where `make dist` could pick up what was built."""
    source = place / "clone"
    for name in tracked:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    run(source, "autoreconf", "--install")
    install(source, source, place / "from-clone")
    run(source, "make", "tests/unit/test_scoring")
    run(source, "make", "dist")
    (tarball,) = source.glob("kjudge-*.tar.gz")
    tarball.rename(place / "release.tar.gz")
    shutil.rmtree(source)
    return place / "from-clone"


@pytest.fixture(scope="module")
def from_tarball(place, from_clone):
    source, build = place / "release", place / "build"
    source.mkdir()
    run(source, "tar", "--extract", "--strip-components=1", "--file", place / "release.tar.gz")
    install(source, build, place / "from-tarball")
    shutil.rmtree(source)
    shutil.rmtree(build)
    return place / "from-tarball"


def assert_works(prefix, home, **user):
    """With a cache of its own, so that the author's problem is built afresh."""
    environment = {"PATH": "/usr/bin:/bin", "HOME": home, "XDG_CACHE_HOME": home / "cache"}
    options = {"program": prefix / "bin" / "kjudge", "cwd": home, "env": environment, **user}
    listed = json.loads(kjudge("problems", "--json", **options).stdout)["problems"]
    assert [problem["name"] for problem in listed] == PROBLEMS
    assert kjudge("init", RMSNORM, **options).returncode == 0
    shutil.copytree(prefix / "lib" / "kjudge" / "problems" / RMSNORM, home / "own")
    for problem, built in ((RMSNORM, 0), ("./own", 2)):
        report = judge(problem, f"{RMSNORM}.c", "--case", "256x1024", **options)
        assert (report["verdict"], report["message"]) == ("accepted", "")
        assert report["sandboxed"]
        assert report["score"] > 0
        assert len(list(home.glob("cache/kjudge/*.so"))) == built


def test_an_installation_from_a_clone_judges(from_clone, tmp_path):
    assert_works(from_clone, tmp_path)


def test_an_installation_from_the_tarball_judges_and_has_the_same_files(
    from_tarball, from_clone, tmp_path
):
    assert files_in(from_tarball) == files_in(from_clone)
    assert_works(from_tarball, tmp_path)


def test_the_tarball_has_every_tracked_file_and_nothing_that_was_built(place, from_clone, tracked):
    listed = run(place, "tar", "--list", "--file", "release.tar.gz").splitlines()
    packed = {name.split("/", 1)[1] for name in listed if not name.endswith("/")}
    assert {name for name in tracked - packed if not name.startswith(".")} == set()
    generated = {"configure", "Makefile.in", "aclocal.m4", "config.h.in"}
    assert {name for name in packed - tracked if not name.startswith("build-aux/")} == generated


def test_an_installation_can_be_moved_and_reached_through_a_link(from_tarball, tmp_path):
    moved = shutil.move(from_tarball, tmp_path / "moved here")
    try:
        (tmp_path / "links" / "bin").mkdir(parents=True)
        (tmp_path / "links" / "bin" / "kjudge").symlink_to(moved / "bin" / "kjudge")
        assert RMSNORM in kjudge("problems", program=tmp_path / "links" / "bin" / "kjudge").stdout
        assert_works(moved, tmp_path)
    finally:
        shutil.move(moved, from_tarball)


def test_an_ordinary_user_can_judge(place, from_tarball):
    home = place / "home"
    home.mkdir()
    user = {}
    if os.geteuid() == 0:
        os.chown(home, NOBODY, NOBODY)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    assert_works(from_tarball, home, **user)
    assert (home / f"{RMSNORM}.c").stat().st_uid != 0
