"""Says, as JSON, what a sandbox must show of this interpreter. It runs on the host, imports no
library, and is plain enough for a Python that is too old to say so."""

import glob
import importlib.util
import json
import os
import site
import sys

PACKAGES = ("torch", "triton", "tilelang", "numpy", "torch_npu", "ascendnpuir")
# The sandbox has these already, with some parts covered.
SYSTEM = ("/bin", "/lib", "/lib64", "/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64")
KJUDGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))


def inside(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def without_kjudge(path: str) -> "list[str]":
    """/usr/local/lib may hold both Python's library and kjudge's references."""
    real = os.path.realpath(path)
    if not os.path.exists(path) or inside(real, KJUDGE) or any(inside(path, s) for s in SYSTEM):
        return []
    if not inside(KJUDGE, real):
        return [path]
    return [part for name in os.listdir(path) for part in without_kjudge(os.path.join(path, name))]


def program_folders() -> "list[str]":
    """One for each link on the way to the interpreter."""
    paths = [sys.executable]
    while os.path.islink(paths[-1]):
        target = os.path.join(os.path.dirname(paths[-1]), os.readlink(paths[-1]))
        paths.append(os.path.normpath(target))
    return [os.path.dirname(path) for path in paths]


def package_folder(origin: str) -> str:
    """One that was built in place, as vendors' forks are, needs its whole checkout."""
    package = os.path.dirname(origin)
    above = os.path.dirname(package)
    return above if os.path.exists(os.path.join(above, "pyproject.toml")) else package


def folders_in(variable: str) -> "list[str]":
    return [path for path in os.environ.get(variable, "").split(os.pathsep) if os.path.isabs(path)]


def describe() -> "dict[str, object]":
    # Where deploy/install-deps --ascend puts Huawei's Triton, for the emulator.
    sys.path.append(os.path.join(sys.prefix, "lib", "triton-ascend"))
    specs = {name: importlib.util.find_spec(name) for name in PACKAGES}
    origins = {name: spec.origin for name, spec in specs.items() if spec and spec.origin}
    libraries = [f for f in folders_in("LD_LIBRARY_PATH") if glob.glob(glob.escape(f) + "/*.so*")]
    # Never a whole prefix, nor all of PYTHONPATH: either may hold a server's data.
    paths = [
        os.path.join(prefix, part)
        for prefix in (sys.prefix, sys.base_prefix, sys.base_exec_prefix)
        for part in ("bin", "include", "lib", "lib64", "pyvenv.cfg")
    ]
    paths += [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    paths += program_folders() + libraries + [package_folder(path) for path in origins.values()]
    environment = ["PYTHONPATH=" + os.pathsep.join(folders_in("PYTHONPATH"))]
    if site.ENABLE_USER_SITE:
        environment.append("PYTHONUSERBASE=" + site.getuserbase())
    shown = {part for path in paths for part in without_kjudge(os.path.normpath(path))}
    return {
        "executable": sys.executable,
        "minor_version": sys.version_info[1],
        "packages": " ".join(origins),
        "paths": sorted(shown),
        "environment": [setting for setting in environment if not setting.endswith("=")],
        "library_path": os.pathsep.join(libraries),
    }


print(json.dumps(describe()))
