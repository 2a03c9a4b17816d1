"""Build a case: its environment, and a view of this machine with nothing of NVIDIA's."""

import functools
import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from harness.environments import Environment, create_venv
from harness.sandbox import Sandbox, system_files

from census.table import Case

CONSTRAINTS = Path(__file__).with_name("constraints.txt")
# The rows pin what matters; the date pins everything else.
RESOLUTION = (
    *("--exclude-newer", "2026-12-31T00:00:00Z"),
    *("--only-binary", ":all:"),
)


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@dataclass
class Scene:
    case: Case
    environment: Environment
    sandbox: Sandbox

    @functools.cached_property
    def installed(self) -> dict[str, metadata.Distribution]:
        found = metadata.distributions(path=[str(self.environment.site_packages)])
        return {normalised(distribution.name): distribution for distribution in found}

    def files_of(self, names: tuple[str, ...]) -> set[str]:
        owners = (self.installed[name] for name in names if name in self.installed)
        return {str(owner.locate_file(file)) for owner in owners for file in owner.files or ()}


def run_step(environment: Environment, step: str, *options: str) -> None:
    words = step.lstrip("!-").split()
    if step.startswith("-"):
        environment.uninstall(*words)
    else:
        environment.install(*RESOLUTION, *options, *["--no-deps"] * step.startswith("!"), *words)


def build(case: Case, root: Path) -> Scene:
    return furnish(case, create_venv(root))


def furnish(case: Case, environment: Environment, *, pinned: bool = True) -> Scene:
    for step in case.steps:
        run_step(environment, step, *["--constraint", str(CONSTRAINTS)] * pinned)
    sandbox = Sandbox()
    sandbox.hide_system_cuda()
    sandbox.hide_driver()
    sandbox.hide(system_files(*case.hide))
    if case.on_path:
        sandbox.set_library_path(*environment.wheel_folders())
    return Scene(case, environment, sandbox)
