"""Whole machines for the fuzzer to check, made by the builders of the other tests."""

import json
import subprocess
from pathlib import Path

import test_chainer
import test_ctranslate2
import test_jax
import test_tensorflow
import test_torch
from replay.system import LDCONFIG
from support import add_on, cupy, nvidia, onnxruntime, torch, windows
from support.arm import Jetson
from support.elf import Elf, Export, Import, Need
from support.environment import EXTENSION, Environment
from support.host import SYSTEM_LIBRARIES, Host
from support.tree import Link, Tree, below

METADATA = """Name: a
Requires-Dist: nvidia-cudnn-cu12 (==9.1.0.70) ; platform_system == "Linux"
Requires-Dist: nvidia-cublas-cu12==12.4.5.8
Requires-Dist: numpy<2,>=1.21; python_version >= "3.9" and sys_platform == 'linux'
"""


def write_cache(host: Host, folders: list[str], form: str = "new") -> bytes:
    host.write("/etc/ld.so.conf", "\n".join(folders))
    command = [LDCONFIG, "-X", "-i", "-c", form, "-r", host.root]
    subprocess.run(command, check=True, capture_output=True)
    return host.path("/etc/ld.so.cache").read_bytes()


def ort(host: Host) -> None:
    """A venv that has start-up code, on a machine with debs and a toolkit."""
    environment = Environment(host)
    environment.pip_install("onnxruntime-gpu", "1.22.0", onnxruntime.gpu_wheel())
    environment.install_cudnn_wheel()
    host.dpkg_install("libcublas-12-4", "12.4.5.8-1", SYSTEM_LIBRARIES, nvidia.toolkit(12))
    start_up = {
        "a.pth": "# c\n../extra\n/opt\nimport os, hook; hook.run()\n",
        "hook.py": "import ctypes\n# dlopen(\nos.environ['LD_LIBRARY_PATH'] = 'x'\n",
    }
    host.add(environment.site, start_up)
    host.write("/env/bin/activate", "export LD_LIBRARY_PATH=/opt\n")
    host.write("/etc/os-release", 'PRETTY_NAME="Debian GNU/Linux 12"\n')
    versions = {"cuda": {"version": "12.4.1"}, "cuda_nvcc": {"version": "12.4.131"}}
    host.add("/usr/local/cuda", {"bin/nvcc": "", "version.json": json.dumps(versions)})
    write_cache(host, [SYSTEM_LIBRARIES])


def conda(host: Host) -> None:
    environment = Environment(host, kind="conda")
    metadata = environment.pip_install("torch", "2.5.1", torch.wheel(12, "2.5.1+cu124"))
    host.add(metadata, {"METADATA": METADATA})
    preloads = "open('/proc/self/maps')\n    _preload_cuda_deps(required=False)\n"
    host.write(f"{environment.site}/torch/__init__.py", test_torch.LIST + preloads)
    environment.conda_install("cudnn", "9.10.2", below("lib", nvidia.cudnn()))
    host.write("/env/conda-meta/history", "# cmd: /opt/bin/mamba create -n env\n")
    host.write("/env/etc/conda/activate.d/a.sh", "export LD_PRELOAD=x\n")


def tensorrt(host: Host) -> None:
    """Behind one of pyenv's shims."""
    environment = Environment(host, "/pyenv/versions/3.11.7", "system")
    files = {
        "__init__.py": "import tensorrt_libs\n__version__ = '10.9.0.34'\n",
        f"tensorrt.{EXTENSION}": nvidia.user_of(["libnvinfer.so.10"]).to_bytes(),
    }
    libraries = nvidia.tensorrt() | {"__init__.py": "cuda_runtime"}
    wheel = below("tensorrt", files) | below("tensorrt_libs", libraries)
    environment.pip_install("tensorrt", "10.9.0.34", wheel)
    host.add(
        "/pyenv", {"shims/python3": "#!/bin/sh\nexec pyenv\n", "version": "3.11 # x\nsystem\n"}
    )


def native(host: Host) -> None:
    calls = [
        Import("f", need=Need("liba.so.1", "A_1")),
        Import("v", "copy"),
        Import("w", weak=True),
    ]
    program = nvidia.user_of(["libcudart.so.12"], kind="pie", rpath="$ORIGIN/../$LIB:$ORIGIN")
    program.needed.append("liba.so.1")
    program.imports += calls
    exports = [Export("f", "A_1"), Export("f", "A_0", hidden=True), Export("v")]
    first = Elf(soname="liba.so.1", versions=["A_0", "A_1"], exports=exports, runpath="${ORIGIN}")
    first.needed, first.imports = ["libb.so"], [Import("g", "data")]
    second = Elf(exports=[Export("g")], sysv_hash=True)
    files = {"app": program, "liba.so.1": first, "libb.so": second}
    host.add("/app", {name: file.to_bytes() for name, file in files.items()})
    host.add("/opt/lib", nvidia.component(12, "cuda_runtime"))
    host.write("/etc/ld.so.preload", "/app/libb.so # x\n")
    write_cache(host, ["/opt/lib"])


def new_cupy(host: Host) -> None:
    environment = Environment(host, kind="uv")
    cupy.install(environment, "14.2.0")
    cupy.install_wheels(environment)


def jetson(host: Host) -> None:
    environment = Environment(host)
    environment.pip_install("onnxruntime-gpu", "1.22.0", onnxruntime.gpu_wheel())
    environment.install_cudnn_wheel()


def add_ons(host: Host) -> None:
    """Packages without a recipe: one for another torch, and an editable one."""
    environment = Environment(host)
    add_on.install_torch(environment)
    files = {
        "__init__.py": "import torch, ctypes\nfrom .ops import (a, b as c)\nload('_C')\n",
        "ops.py": "try:\n\tfrom . import _more\nexcept E: pass\ndef f():\n  import ops._C\n",
        "_C.so": add_on.extension(add_on.LATER_TORCH_SYMBOL, needed=["libown.so"]),
        "_more.abi3.so": add_on.kernels(),
        "lib/libown.so": Elf(soname="libown.so").to_bytes(),
    }
    add_on.install(environment, "ops", "1.0", below("ops", files), "torch (==2.9.1); a == 'b'")
    finder = "\nMAPPING = {'edited': '/src/edited'}\n"
    host.add(environment.site, {"e.pth": "import __editable___e", "__editable___e.py": finder})
    host.add("/src/edited", {"__init__.py": "from . import _k", "_k.so": add_on.kernels()})


# Each with the target to check.
MACHINES = {
    "ort": (ort, "/env --verbose"),
    "add-ons": (add_ons, "/env"),
    "conda": (conda, "/env"),
    "tensorrt": (tensorrt, "/pyenv/shims/python3"),
    "native": (native, "/app/app"),
    "jetson": (jetson, "/env"),
    "cupy": (new_cupy, "/env"),
    "chainer": (test_chainer.install, "/env"),
    "jax": (test_jax.install, "/env"),
    "tensorflow": (test_tensorflow.install, "/env"),
    "ctranslate2": (test_ctranslate2.install, "/env"),
}


def machine(folder: Path, name: str) -> Host:
    host = Jetson(folder / name) if name == "jetson" else Host(folder / name)
    if name != "jetson":
        host.add_driver()
    MACHINES[name][0](host)
    return host


def windows_drive(folder: Path) -> Tree:
    """An installed Python, a venv of it and an embedded one."""
    drive = Tree(folder / "c")
    for prefix in ("Python310", "embedded"):
        windows.Python(drive, prefix).install("onnxruntime-gpu", "1.22.0", windows.onnxruntime())
    drive.write("embedded/python310._pth", ".\r\nLib\\site-packages\r\nimport site\r\n")
    drive.write(
        "Python310/Lib/site-packages/a.pth", "..\\x\r\nimport os; os.add_dll_directory('C:')"
    )
    settings = "home = C:\\Python310\r\ninclude-system-site-packages = true\r\nversion = 3.10.1\r\n"
    drive.add("venv", below("Scripts", windows.interpreter()) | {"pyvenv.cfg": settings})
    drive.add("cuda", windows.toolkit() | windows.cudnn())
    return drive


def managed(folder: Path, kind: str) -> str:
    """An environment for a package manager to change. Returns its interpreter."""
    host = Host(folder / f"managed-{kind}")
    environment = Environment(host, kind="conda" if kind == "conda" else "system")
    if kind == "uv":
        host.write("/env/pyvenv.cfg", "uv = 0.9.0\ninclude-system-site-packages = false\n")
    environment.pip_install("pip", "24.0", {"pip/__init__.py": ""})
    environment.pip_install("numpy", "1.26.4", {})
    host.add(environment.pip_install("a", "1", {}), {"METADATA": METADATA})
    host.write("/env/bin/python", Link("python3"))
    return f"managed-{kind}/env/bin/python"
