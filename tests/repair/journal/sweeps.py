"""Faults at every step of an apply, an undo and a recovery.

The sweeps need mounts of their own; `in_namespace` runs them through this file's main program.
"""

import os
import subprocess
import sys
from pathlib import Path

from journal.later import LaterInstall
from journal.scene import APPLY, Scene, empty, write
from support.faults import FULL_FROM_THE_START, Injector, Point
from support.ongpu import run_command


class Sweep:
    def __init__(self, scratch: Path, name: str) -> None:
        self.scene = Scene(scratch)
        self.set_up = getattr(self.scene, f"set_up_{name}")
        self.injector = Injector(scratch, self.scene.top)
        self.undo = self.scene.undo_command("--yes")
        self.apply = self.reset()
        self.before = self.scene.everything()
        self.succeed(self.apply)
        self.after = self.scene.files()
        assert self.after != self.before

    def reset(self) -> list:
        empty(self.scene.top)
        return self.set_up()

    def succeed(self, command: list, point: Point | None = None) -> None:
        result = self.injector.run(command, point)
        assert result.status == 0, result.err

    def recover(self, point: Point) -> None:
        """The next run, on a disk that is still full, reaches one state or the other."""
        self.injector.run([APPLY, self.scene.top], FULL_FROM_THE_START)
        assert self.scene.files() in (self.before, self.after), point
        if self.scene.workspace.exists():
            self.succeed(self.undo)
        assert self.scene.everything() == self.before, point

    def of_apply(self, kind: str) -> int:
        points = self.injector.points(self.reset(), kind)
        for point in points:
            result = self.injector.run(self.reset(), point)
            if kind == "kill":
                assert result.status < 0, point
            else:  # it puts things right by itself, and its status says which way
                assert self.scene.files() in (self.before, self.after), (point, result.err)
                if result.status >= 0:
                    assert (self.scene.files() == self.after) == (result.status == 0), point
            self.recover(point)
        return len(points)

    def of_undo(self, kind: str) -> int:
        self.succeed(self.reset())
        points = self.injector.points(self.undo, kind)
        for point in points:
            self.succeed(self.reset())
            result = self.injector.run(self.undo, point)
            if kind == "kill":
                assert result.status < 0, point
            else:
                assert self.scene.files() in (self.before, self.after), (point, result.err)
                assert result.status != 0 or self.scene.files() == self.before, point
            self.recover(point)
        return len(points)

    def of_recovery(self, kind: str) -> int:
        """From a kill at the last moment before the change is complete, with most to roll back."""
        points = self.injector.points(self.reset(), "kill")
        (last,) = (point for point in points if point.call.endswith("/finishing"))
        self.injector.run(self.reset(), last)
        points = self.injector.points(self.undo, kind)
        for point in points:
            self.injector.run(self.reset(), last)
            self.injector.run(self.undo, point)
            self.recover(point)
        return len(points)


def mount(folder: Path, *words: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["mount", *words, folder], check=True)


def sweep(scratch: Path, name: str, step: str, kind: str, volume: str = "") -> int:
    """In memory, for speed. `volume` is a folder of the environment that gets its own mount."""
    mount(scratch, "-t", "tmpfs", "none")
    if volume:
        mount(scratch / "top" / volume, "-t", "tmpfs", "none")
    return getattr(Sweep(scratch, name), f"of_{step}")(kind)


def sweep_with_a_later_install(scratch: Path, name: str, step: str, kind: str) -> int:
    mount(scratch, "-t", "tmpfs", "none")
    return LaterInstall(scratch, name).sweep(step, kind)


def fill(folder: Path, but: int) -> Path:
    status = os.statvfs(folder)
    filler = folder / "filler"
    filler.write_bytes(bytes(max(0, status.f_bavail - but) * status.f_frsize))
    return filler


def on_a_full_tmpfs(scratch: Path, name: str) -> int:
    """Leaves one more page free each time, until the change fits. Undo gets no space at all."""
    scene = Scene(scratch)
    scene.top = scratch / "disk/top"
    mount(scratch / "disk", "-t", "tmpfs", "-o", "size=512k", "none")
    command = getattr(scene, f"set_up_{name}")()
    before = scene.everything()
    for pages in range(100):
        filler = fill(scratch / "disk", but=pages)
        result = run_command(command)
        filler.unlink()
        if result.status == 0:
            break
        assert "space" in result.err or "I/O error" in result.err, result.err
        assert scene.everything() == before, pages
    assert scene.files() != before
    fill(scratch / "disk", but=0)
    assert scene.undo().status == 0
    assert scene.everything() == before
    return pages


def with_a_small_volume(scratch: Path) -> int:
    scene = Scene(scratch)
    mount(scene.top / "lib", "-t", "tmpfs", "-o", "size=64k", "none")
    result = run_command(scene.change({"lib/new/large": bytes(100_000)}))
    assert f"too little disk space in {scene.top}/lib: 100 kB is needed" in result.err, result.err
    assert list(scene.everything()) == ["lib"]
    return result.status


def across_image_layers(scratch: Path, name: str) -> int:
    """The environment, the change and the undo each get a layer, as in a Dockerfile."""
    mount(scratch, "-t", "tmpfs", "none")
    scene = Scene(scratch)
    command = getattr(scene, f"set_up_{name}")()
    before = scene.everything()
    lower = [str(scene.top.rename(scratch / "base"))]
    for step in (command, scene.undo_command("--yes")):
        upper, work = scratch / f"layer{len(lower)}", scratch / f"work{len(lower)}"
        write(upper, {})
        write(work, {})
        options = f"lowerdir={':'.join(lower)},upperdir={upper},workdir={work},userxattr"
        mount(scene.top, "-t", "overlay", "-o", options, "none")
        result = run_command(step)
        assert result.status == 0, result.err
        assert (scene.everything() == before) == (step is not command)
        subprocess.run(["umount", scene.top], check=True)
        lower.insert(0, str(upper))
    return len(lower)


def in_namespace(function, scratch: Path, *arguments: str) -> int:
    command = ["unshare", "-rm", sys.executable, "-m", "journal.sweeps", function.__name__]
    tests = Path(__file__).parents[2]
    done = subprocess.run(
        [*command, scratch, *arguments],
        env=os.environ | {"PYTHONPATH": f"{tests}:{tests / 'repair'}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:]))
