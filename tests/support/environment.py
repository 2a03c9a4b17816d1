"""Python environments in a tree, with the records that pip and conda leave."""

import json
from typing import Literal

from support import nvidia
from support.elf import Elf
from support.host import Host
from support.ongpu import Result
from support.tree import Files, Link, below

PYTHON = "python3.11"
EXTENSION = "cpython-311-x86_64-linux-gnu.so"

Kind = Literal["venv", "uv", "conda", "system"]


def _installation(rpath: str | None = None) -> Files:
    return {
        f"bin/{PYTHON}": Elf(kind="pie", rpath=rpath).to_bytes(),
        "bin/python3": Link(PYTHON),
        f"lib/{PYTHON}/os.py": "",
    }


class Environment:
    def __init__(self, host: Host, prefix: str = "/env", kind: Kind = "venv") -> None:
        self.host, self.prefix = host, prefix
        self.site = f"{prefix}/lib/{PYTHON}/site-packages"
        host.path(self.site).mkdir(parents=True, exist_ok=True)
        if kind == "conda":
            host.add(prefix, _installation("$ORIGIN/../lib") | {"conda-meta/history": ""})
        elif kind == "system":
            host.add(prefix, _installation())
        else:
            settings = "home = /usr/local/bin\ninclude-system-site-packages = false\n"
            settings += (
                "uv = 0.9.0\nversion_info = 3.11\n" if kind == "uv" else "version = 3.11.7\n"
            )
            host.add("/usr/local", _installation())
            host.add(prefix, {"pyvenv.cfg": settings, "bin/python": Link("/usr/local/bin/python3")})

    def pip_install(self, name: str, version: str, files: Files, installer: str = "pip") -> str:
        """Returns the .dist-info folder."""
        self.host.add(self.site, files)
        sizes = {file: self.host.path(f"{self.site}/{file}").lstat().st_size for file in files}
        record = "".join(f"{file},sha256=0,{size}\r\n" for file, size in sizes.items())
        folder = f"{self.site}/{name.replace('-', '_')}-{version}.dist-info"
        record += f"{folder.rpartition('/')[2]}/RECORD,,\r\n"
        self.host.add(folder, {"RECORD": record, "INSTALLER": installer + "\n"})
        return folder

    def conda_install(self, name: str, version: str, files: Files) -> None:
        record = json.dumps({"name": name, "version": version, "files": list(files)})
        self.host.add(self.prefix, files | {f"conda-meta/{name}-{version}-h0_0.json": record})

    def install_toolkit_wheels(self, cuda: int = 12) -> list[str]:
        """Returns the folders of the libraries."""
        folders = []
        for name, (_, releases) in nvidia.COMPONENTS.items():
            folder, suffix = ("cu13", "") if cuda == 13 else (name, f"-cu{cuda}")
            files = below(f"nvidia/{folder}/lib", nvidia.component(cuda, name))
            self.pip_install(f"nvidia-{name}{suffix}", releases[cuda], files)
            folders.append(f"{self.site}/nvidia/{folder}/lib")
        return folders

    def install_cudnn_wheel(self, version: str = "9.10.2.21", cuda: int = 12) -> str:
        """Returns the folder of the libraries."""
        files = below("nvidia/cudnn/lib", nvidia.cudnn(version, cuda))
        self.pip_install(f"nvidia-cudnn-cu{cuda}", version, files)
        return f"{self.site}/nvidia/cudnn/lib"

    def check(self, *arguments: str, **variables: str) -> Result:
        return self.host.check(self.prefix, *arguments, **variables)
