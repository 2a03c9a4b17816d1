"""NVIDIA's own tools that the census observes with, fetched once."""

import functools
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from harness.environments import CACHE, create_conda

# The stubs export what a CUDA 13 driver does, and answer every call with an error.
SPECS = ("cuda-driver-dev_linux-64=13.1.80", "cuda-nvml-dev=13.1.115", "cuda-cuobjdump=13.1.115")
CAPABILITIES = {"P100": 60, "T4": 75, "A100": 80, "H100": 90, "B200": 100, "RTX 5090": 120}


@functools.cache
def folder() -> Path:
    root = CACHE / "census/kit"
    if not (root / "driver/libnvidia-ml.so.1").exists():
        shutil.rmtree(root, ignore_errors=True)
        create_conda(root, *SPECS, cuda="13.1")
        (root / "driver").mkdir()
        stubs = root / "targets/x86_64-linux/lib/stubs"
        (root / "driver/libcuda.so").symlink_to("libcuda.so.1")
        for name in ("libcuda.so", "libnvidia-ml.so"):
            shutil.copy(stubs / name, root / f"driver/{name}.1")
    return root


def driver_folder() -> Path:
    return folder() / "driver"


def device_code(files: Iterable[str]) -> set[str]:
    """Such as sm_80.cubin and sm_90a.ptx."""
    code = set()
    for file in files:
        command = [folder() / "bin/cuobjdump", "--all-fatbin", "--list-elf", "--list-ptx", file]
        listing = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        code.update(re.findall(r"sm_\d+[af]?\.(?:cubin|ptx)", listing))
    return code


def runs_on(code: str, gpu: str) -> bool:
    number, suffix, kind = re.fullmatch(r"sm_(\d+)([af]?)\.(\w+)", code).groups()
    built, present = int(number), CAPABILITIES[gpu]
    if suffix == "a":
        return built == present
    portable = kind == "ptx" and not suffix
    return built <= present and (portable or built // 10 == present // 10)
