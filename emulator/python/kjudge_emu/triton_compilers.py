"""Which compiler checks a Triton kernel for each card."""

import importlib.util
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .cards import Card

# Huawei's packages replace `triton`, so deploy/install-deps --ascend keeps them apart.
# probe.py looks here too.
ASCEND_PACKAGES = Path(sys.prefix, "lib", "triton-ascend")
# Launch options that only a vendor's Triton knows.
_VENDOR_OPTIONS = {
    "maca": {"pipeline", "scenario"},
    "ascend": {"multibuffer", "unit_flag", "sync_solver", "enable_auto_bind_sub_block"},
}


def _keep_only_ttir(backend: Any) -> None:
    """For a card whose own compiler is not here. The front end is the same for every card."""
    add_stages = backend.add_stages

    def stand_in(module: object, metadata: dict[str, Any]) -> bytes:
        metadata.update(name="kernel", shared=0, cluster_dims=(1, 1, 1))
        return b""

    def add_fewer(self: object, stages: dict[str, Any], *details: object) -> None:
        every: dict[str, Any] = {}
        add_stages(self, every, *details)
        stages.update(ttir=every["ttir"], cubin=stand_in)

    backend.add_stages = add_fewer


def _ignore_options(function: Any, names: set[str]) -> None:
    run = function.run

    def without(self: Any, *arguments: object, **options: object) -> object:
        unknown = names - set(self.arg_names)
        return run(self, *arguments, **{k: v for k, v in options.items() if k not in unknown})

    function.run = without


def _find_bisheng() -> Path | None:
    """The second half of Huawei's compiler, beside its Triton."""
    if ASCEND_PACKAGES.is_dir():
        sys.path.insert(0, str(ASCEND_PACKAGES))
    spec = importlib.util.find_spec("ascendnpuir")
    return Path(spec.origin).parent / "bin" / "bishengir-compile" if spec and spec.origin else None


def _lower_for_ascend(
    card: Card, bisheng: Path, read_metadata: Callable[..., Any]
) -> Callable[..., bytes]:
    """The last stage of Huawei's compiler. It ends by starting hivmc, which comes only with CANN,
    so that failure means that everything before it passed."""

    def lower(linalg: str, metadata: dict[str, Any], options: object) -> bytes:
        linalg, _ = read_metadata(linalg, metadata)
        command = [
            str(bisheng),
            "-",
            f"--target={card.name}",
            f"--enable-auto-multi-buffer={metadata['multibuffer']}",
            f"--enable-auto-bind-sub-block={metadata['enable_auto_bind_sub_block']}",
            "--enable-hfusion-compile=true",
            "--enable-hivm-compile=true",
            "--enable-triton-kernel-compile=true",
        ]
        done = subprocess.run(command, input=linalg, capture_output=True, text=True)
        if done.returncode and "External hivmc run fails" not in done.stderr:
            errors = dict.fromkeys(re.findall(r"error: (?!Failed to run)(.+)", done.stderr))
            raise RuntimeError("\n".join(errors) or done.stderr)
        return b""

    return lower


def choose(card: Card) -> tuple[Any, str]:
    """Imports Triton. Returns its target, and what a kernel that passes has been shown to do."""
    bisheng = _find_bisheng() if card.arch == "ascend" else None
    triton = importlib.import_module("triton")
    backends, target = triton.backends.backends, triton.backends.compiler.GPUTarget
    if bisheng:
        if "ascend" not in backends:
            raise ImportError("ascendnpu-ir needs triton-ascend: run deploy/install-deps --ascend")
        stages = backends["ascend"].compiler.add_stages.__globals__
        lower = _lower_for_ascend(card, bisheng, stages["_parse_linalg_metadata"])
        stages["linalg_to_bin_enable_npu_compile_A2_A3"] = lower
        return target("npu", card.name, 0), f"compiles for {card.name}"
    if "nvidia" not in backends:
        raise ImportError("emu needs the Triton from PyPI: run deploy/install-deps --python")
    major, minor = card.capability
    nvidia = target("cuda", 10 * major + minor, card.warp_size)
    if card.is_nvidia:
        return nvidia, f"compiles for {card.arch}"
    _keep_only_ttir(backends["nvidia"].compiler)
    _ignore_options(triton.JITFunction, _VENDOR_OPTIONS[card.arch])
    return nvidia, "passes Triton's front end"
