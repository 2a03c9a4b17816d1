"""Scratch environments whose files are hard links into a package cache."""

import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("ONGPU_CACHE") or Path.home() / ".cache/ongpu").resolve()
# The one version for which every pinned framework has a wheel.
PYTHON_VERSION = "3.11"


def uv(*arguments: str | Path) -> None:
    variables = {"UV_HTTP_TIMEOUT": "600", **os.environ, "UV_CACHE_DIR": str(CACHE / "uv")}
    subprocess.run(["uv", "--quiet", "--no-config", *arguments], env=variables, check=True)


@dataclass(frozen=True)
class Environment:
    root: Path

    @property
    def python(self) -> Path:
        return self.root / "bin/python"

    @property
    def site_packages(self) -> Path:
        return next(self.root.glob("lib/python3.*/site-packages")).resolve()

    def install(self, *requirements: str) -> None:
        uv("pip", "install", "--link-mode=hardlink", "--python", self.python, *requirements)

    def uninstall(self, *names: str) -> None:
        uv("pip", "uninstall", "--python", self.python, *names)

    def wheel_folders(self) -> list[Path]:
        """The folders in which NVIDIA's wheels keep their libraries."""
        return sorted(self.site_packages.glob("nvidia/*/lib"))

    def wheel_library(self, name: str) -> Path:
        (found,) = self.site_packages.glob(f"nvidia/*/lib/{name}")
        return found


def create_venv(root: Path, *requirements: str) -> Environment:
    running = f"{sys.version_info.major}.{sys.version_info.minor}"
    uv("venv", "--python", sys.executable if running == PYTHON_VERSION else PYTHON_VERSION, root)
    environment = Environment(root)
    if requirements:
        environment.install(*requirements)
    return environment


def create_conda(root: Path, *specs: str, cuda: str = "12.9") -> Environment:
    variables = {
        **os.environ,
        "MAMBA_ROOT_PREFIX": str(CACHE / "mamba"),
        "CONDA_OVERRIDE_CUDA": cuda,  # lets the solver pick GPU builds where there is no driver
    }
    command = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(root)]
    channels = ["--override-channels", "--channel", "conda-forge"]
    subprocess.run([*command, *channels, *specs], env=variables, check=True)
    return Environment(root)


def clone(source: Environment, root: Path) -> Environment:
    """A hard-linked twin. Python finds its prefix from its own path, so the twin stands alone."""
    subprocess.run(["cp", "-al", source.root, root], check=True)
    return Environment(root)


def link_files(files: Iterable[Path], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        os.link(file, folder / file.name)
    return folder


def truncate(file: Path, size: int = 1 << 20) -> None:
    """Cut a file short as a full disk would, without writing through its link."""
    with file.open("rb") as source:
        head = source.read(size)
    file.unlink()
    file.write_bytes(head)
