"""Stand-ins for packages that have no recipe: add-ons of torch, and packages that stand alone."""

from support import nvidia, torch
from support.elf import Elf, Export, Import
from support.elf_data import fatbin, with_section
from support.environment import Environment
from support.tree import Files

TORCH_SYMBOL = "_ZN3c104cuda9SetDeviceEa"
LATER_TORCH_SYMBOL = "_ZNK3c106SymInt22maybe_as_int_slow_pathEv"


def kernels(
    needed: tuple[str, ...] = ("libcudart.so.12",),
    symbols: tuple[str, ...] = (),
    targets: str | None = "sm_75 sm_80",
    **fields,
) -> bytes:
    """A compiled file with GPU code, unless `targets` is None."""
    image = Elf(needed=list(needed), imports=[Import(name) for name in symbols], **fields)
    data = image.to_bytes()
    return with_section(data, ".nv_fatbin", fatbin(targets)) if targets else data


def extension(*symbols: str, cuda: int = 12, **fields) -> bytes:
    """Links torch, and has no search path, as the real ones."""
    needed = ("libtorch_cpu.so", f"libcudart.so.{cuda}", *fields.pop("needed", ()))
    return kernels(needed, symbols or (TORCH_SYMBOL,), **fields)


def install(environment: Environment, name: str, version: str, files: Files, *requires: str) -> str:
    folder = environment.pip_install(name, version, files)
    lines = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    environment.host.write(f"{folder}/METADATA", f"Name: {name}\n{lines}")
    return folder


def install_torch(
    environment: Environment,
    version: str = "2.8.0",
    cuda: int | None = 12,
    symbols: tuple[str, ...] = (TORCH_SYMBOL,),
) -> None:
    core = Elf(soname="libtorch_cpu.so", exports=[Export(name) for name in symbols])
    libraries = ["libtorch_cpu.so", "libtorch_cuda.so"] if cuda else ["libtorch_cpu.so"]
    files = torch.wheel(cuda, version) | {
        "torch/lib/libtorch_cpu.so": core.to_bytes(),
        "torch/_C.so": Elf(needed=libraries, rpath="$ORIGIN/lib").to_bytes(),
    }
    wheels = []
    if cuda:
        environment.install_toolkit_wheels(cuda)
        environment.install_cudnn_wheel(cuda=cuda)
        suffix = "" if cuda == 13 else f"-cu{cuda}"
        wheels = [f"nvidia-{name}{suffix}" for name in nvidia.COMPONENTS]
    else:
        del files["torch/lib/libtorch_cuda.so"]
    install(environment, "torch", version, files, *wheels)
