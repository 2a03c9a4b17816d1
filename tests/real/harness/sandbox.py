"""Run a command on a private view of this machine: chosen files, loader cache and variables."""

import functools
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

LDCONFIG = shutil.which("ldconfig") or "/sbin/ldconfig"
ENTER = Path(__file__).with_name("enter.py")
TIME_LIMIT_S = 180

DRIVER_FILES = ("libcuda.so*", "libnvidia-*")
CUDNN_FILES = ("libcudnn*",)
TOOLKIT_FILES = (
    *("libcudart*", "libcublas*", "libcufft*", "libcurand*", "libcusolver*", "libcusparse*"),
    *("libnvrtc*", "libnvJitLink*", "libnccl*", "libnvinfer*", "libnvonnxparser*"),
)


@functools.cache
def system_folders() -> list[Path]:
    listing = subprocess.check_output([LDCONFIG, "-p"], text=True).splitlines()
    paths = (Path(line.split(" => ")[1]) for line in listing if " => " in line)
    return sorted({folder.resolve() for folder in {path.parent for path in paths}})


def system_files(*patterns: str) -> list[Path]:
    """The matching files in every folder that this machine's loader cache knows."""
    return [file for d in system_folders() for pattern in patterns for file in d.glob(pattern)]


@dataclass
class Sandbox:
    variables: dict[str, str] = field(default_factory=dict)
    # Path inside -> the real file or folder shown there, or None to hide it.
    changes: dict[Path, Path | None] = field(default_factory=dict)
    # Folders added to ld.so.cache.
    cached: list[Path] = field(default_factory=list)

    def hide(self, paths: Iterable[Path]) -> None:
        self.changes.update(dict.fromkeys(paths))

    def hide_system_cuda(self) -> None:
        """Hide every toolkit, cuDNN and TensorRT of this machine, and keep its driver."""
        self.hide(system_files(*TOOLKIT_FILES, *CUDNN_FILES))
        self.hide([*Path("/usr/local").glob("cuda*"), *Path("/opt").glob("cuda*")])

    def hide_driver(self) -> None:
        self.hide([*system_files(*DRIVER_FILES), *Path("/dev").glob("nvidia*")])

    def add_toolkit(self, folder: Path, version: str) -> Path:
        """Show a folder that holds lib64/ as an installed toolkit, known to ld.so.cache."""
        inside = Path(f"/usr/local/cuda-{version}")
        self.changes[inside] = folder
        self.cached.append(inside / "lib64")
        return inside

    def set_library_path(self, *folders: Path) -> None:
        self.variables["LD_LIBRARY_PATH"] = ":".join(map(str, folders))

    def run(
        self, command: Sequence[str | Path], seconds: int = TIME_LIMIT_S
    ) -> subprocess.CompletedProcess[str]:
        with tempfile.TemporaryDirectory() as scratch:
            plan = {
                "scratch": scratch,
                "ldconfig": LDCONFIG,
                "changes": {str(path): real and str(real) for path, real in self.changes.items()},
                "cached": [str(folder) for folder in self.cached],
                "variables": {
                    "PATH": "/usr/bin:/bin",
                    "HOME": scratch,
                    "LANG": "C.UTF-8",
                    **self.variables,
                },
            }
            enter = [sys.executable, "-I", str(ENTER), json.dumps(plan)]
            return subprocess.run(
                ["unshare", "--map-root-user", "--mount", *enter, *command],
                capture_output=True,
                text=True,
                errors="replace",
                timeout=seconds,
                check=False,
            )
