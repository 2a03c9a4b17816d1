"""A small environment, and changes to it that take every path through a transaction."""

import json
import os
import shutil
from pathlib import Path

from support.faults import tree
from support.ongpu import PROGRAM, Result, run_command
from support.tree import Files, Link, Tree, below

APPLY = PROGRAM.parent / "drivers/apply_change"
SITE = "lib/python3.12/site-packages"
LONG_AGO = 1_600_000_000_123_456_789
ODD_NAME = os.fsdecode(b"caf\xe9 100%\n")


def write(folder: Path, files: Files, time: int | None = LONG_AGO) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = Tree(folder).write(name, content)
        if time:
            os.utime(path, ns=(time, time), follow_symlinks=False)


def wheel(name: str, version: str, files: Files) -> Files:
    record = f"{name}-{version}.dist-info/RECORD"
    return below(SITE, files | {record: "".join(f"{path},,\n" for path in [*files, record])})


def package(name: str, version: str, files: Files, *requires: str) -> Files:
    """A wheel with its requirements."""
    metadata = f"Name: {name}\n" + "".join(f"Requires-Dist: {each}\n" for each in requires)
    return wheel(name, version, files | {f"{name}-{version}.dist-info/METADATA": metadata})


def conda_package(name: str, files: Files, *depends: str) -> Files:
    record = json.dumps({"files": list(files), "depends": depends})
    return files | {f"conda-meta/{name}-1-0.json": record}


def empty(folder: Path) -> None:
    """Keeps the mount points."""
    for path in folder.iterdir() if folder.exists() else []:
        if path.is_symlink() or not path.is_dir():
            path.unlink()
            continue
        empty(path)
        if not path.is_mount() and not any(path.iterdir()):
            path.rmdir()


class Scene:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.top = scratch / "top"
        self.workspace = self.top / ".ongpu"
        self.stage = scratch / "stage"

    def change(self, staged: Files, remove=(), touch=(), script="", options=()) -> list:
        """The command that applies a change. `script` stands for a package manager."""
        shutil.rmtree(self.stage, ignore_errors=True)
        write(self.stage, staged)
        command = [APPLY, self.top, "--title", "a repair", "--stage", self.stage, *options]
        command += [f"--remove={self.top / path}" for path in remove]
        command += [f"--touch={self.top / path}" for path in touch]
        if script:
            script = f'PATH=/usr/bin:/bin; cd "$0"; {script}'
            command += ["--", "/bin/sh", "-ec", script, self.top]
        return command

    def apply(self, staged: Files, **more) -> None:
        result = run_command(self.change(staged, **more))
        assert result.status == 0, result.err

    def undo_command(self, *options: str) -> list:
        return [PROGRAM, "undo", "--prefix", self.top, *options]

    def undo(self, *options: str) -> Result:
        return run_command(self.undo_command(*(options or ["--yes"])))

    def files(self) -> dict:
        return tree(self.top, without=".ongpu")

    def everything(self) -> dict:
        return tree(self.top)

    def set_up_wheels(self) -> list:
        """Replaces, adds and removes files, links and folders, and turns each into another."""
        old = wheel("a", "1", {"a/__init__.py": "1", "a/gone/x.py": "x"})
        write(self.top, old | {"lib64": Link("lib"), "lib/libz.so": Link("1"), "bin/tool": "t"})
        write(self.top / SITE, {"a/gone/__pycache__/x.cpython-312.pyc": "c", "flip/f": "f"})
        (self.top / SITE / "a/gone").chmod(0o2750)
        (self.top / SITE / "a/__init__.py").chmod(0o440)
        new = wheel("a", "2", {"a/__init__.py": "2"}) | {f"{SITE}/flip": Link("a")}
        new |= {"lib64/libz.so": Link("2"), f"bin/tool/{ODD_NAME}": "n"}
        return self.change(new, remove=[*old, "bin/tool", f"{SITE}/flip/f"])

    def set_up_conda(self) -> list:
        """A package manager that appends in place, and makes and removes folders."""
        write(self.top, {"conda-meta/history": "1\n", "lib/old/a.so": "a", "lib/b.so": "b"})
        script = (
            "echo 2 >> conda-meta/history; rm lib/old/a.so lib/b.so; mkdir lib/new;"
            "rmdir lib/old 2> /dev/null || true; echo n > lib/new/c.so; echo m > lib/b.so;"
            "touch -d @1 conda-meta/history lib/new/c.so lib/b.so"
        )
        touched = ["conda-meta/history", "lib/old/a.so", "lib/b.so", "lib/new/c.so"]
        return self.change({"lib/hook.pth": "h"}, touch=touched, script=script)
