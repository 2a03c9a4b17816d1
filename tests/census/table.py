"""The rows of the census. No row says what will happen: that is observed."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Package:
    name: str  # the distribution that a user asks for
    use: str  # Python statements that reach its compiled GPU code
    binary: str  # a pattern for the file with that code, which must then be in the process
    parts: tuple[str, ...] = ()  # other distributions that it is split over
    # Its own words for a library that does not load, where it hides the loader's.
    refusal: str = field(default="", repr=False)

    @property
    def distributions(self) -> tuple[str, ...]:
        return (self.name, *self.parts)

    def case(self, label: str, *steps: str, **machine: Any) -> "Case":
        return Case(f"{self.name}/{label}", self, steps, **machine)


@dataclass(frozen=True)
class Case:
    name: str
    package: Package
    # Each is one run of the installer: "a b" installs, "!a b" with --no-deps, "-a b" uninstalls.
    steps: tuple[str, ...]
    hide: tuple[str, ...] = ()  # patterns for libraries that the system lacks
    on_path: bool = False  # LD_LIBRARY_PATH has the folders of NVIDIA's wheels
    gpu: str = "A100"
