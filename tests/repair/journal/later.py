"""The user installs `app`, which needs `base`, between an interrupted run and its recovery.

The run adds `base` and `spare`. Whatever state the user found, `app`, `base` and conda's record of
their install must be there in the end, and nothing else of the run.
"""

import time
from pathlib import Path

from journal.scene import APPLY, SITE, Scene, conda_package, empty, package, write
from support.faults import FULL_FROM_THE_START, Injector
from support.tree import Files

HISTORY = "conda-meta/history"
OUR_RUN = "==> 1 <==\n# cmd: conda install --yes --offline --prefix p\n+c::base-1-0\n"


class LaterInstall:
    def __init__(self, scratch: Path, name: str) -> None:
        self.scene, self.conda = Scene(scratch), name == "conda"
        self.injector = Injector(scratch, self.scene.top)
        self.undo = self.scene.undo_command("--yes")
        self.old, self.base, self.spare = map(self.package, ("old", "base", "spare"))
        self.app = self.package("app", "base")

    def package(self, name: str, *requires: str) -> Files:
        if self.conda:
            return conda_package(name, {f"lib/{name}.so": name}, *requires)
        return package(name, "1", {f"{name}/core.so": name}, *requires)

    def reset(self) -> list:
        empty(self.scene.top)
        write(self.scene.top, self.old | ({HISTORY: ""} if self.conda else {}))
        new = self.base | self.spare
        if not self.conda:
            return self.scene.change(new, remove=self.old)
        script = f"rm {' '.join(reversed(self.old))};"
        script += "".join(f"printf '{text}' > {path};" for path, text in new.items())
        script += f"printf '{OUR_RUN}' >> {HISTORY}"
        return self.scene.change({}, touch=[*self.old, *new, HISTORY], script=script)

    def install(self) -> Files:
        """As a manager does, it takes `base` to be there if the record says so."""
        top = self.scene.top
        record = top / (
            "conda-meta/base-1-0.json" if self.conda else f"{SITE}/base-1.dist-info/METADATA"
        )
        has_base = record.exists() and record.stat().st_size
        files = self.app | ({} if has_base else self.base)
        if self.conda:
            run = "==> 2 <==\n# cmd: conda install app\n+c::app-1-0\n"
            files[HISTORY] = (
                (top / HISTORY).read_text() + run + ("" if has_base else "+c::base-1-0\n")
            )
        for path in files:
            (top / path).unlink(missing_ok=True)
        write(top, files, time=time.time_ns())
        return self.old | self.base | files

    def sweep(self, step: str, kind: str) -> int:
        def start() -> list:
            apply = self.reset()
            if step == "apply":
                return apply
            assert self.injector.run(apply).status == 0
            return self.undo

        points = self.injector.points(start(), kind)
        for point in points:
            self.injector.run(start(), point)
            expected = self.install()
            self.injector.run([APPLY, self.scene.top], FULL_FROM_THE_START)
            assert self.injector.run(self.undo).status == 0, point
            found = {
                path: facts[-1].decode()
                for path, facts in self.scene.files().items()
                if isinstance(facts[-1], bytes)
            }
            assert found == expected, (point, found.items() ^ expected.items())
        return len(points)
