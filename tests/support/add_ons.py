"""Stand-ins for environments in which a package has a small recipe."""

from support import nvidia, torch
from support.elf import Elf
from support.elf_data import fatbin, with_section
from support.environment import Environment, Kind
from support.host import SYSTEM_LIBRARIES, Host


def with_torch(host: Host, cuda: str | None = "12.8", kind: Kind = "venv") -> Environment:
    """A working torch 2.8.0 for that CUDA, or for none."""
    major = int(cuda.split(".")[0]) if cuda else None
    files = torch.wheel(major, "2.8.0")
    files["torch/version.py"] = f"__version__ = '2.8.0'\ncuda = {cuda!r}\n"
    environment = Environment(host, kind=kind)
    environment.pip_install("torch", "2.8.0", files)
    if major:
        host.add(SYSTEM_LIBRARIES, nvidia.toolkit(major) | nvidia.cudnn(cuda=major))
    return environment


def kernels(targets: str = "sm_75", *needed: str) -> bytes:
    """A library with GPU code."""
    return with_section(Elf(needed=list(needed)).to_bytes(), ".nv_fatbin", fatbin(targets))
