"""The compiled modules that a program really imports, against those that `check` expects."""

import re
from dataclasses import dataclass
from pathlib import Path

WATCH = Path(__file__).parents[1] / "probes/watch_imports.py"
TIMED = re.compile(r"^import time: +\d+ \| +\d+ \|( +)(\S+)$", re.MULTILINE)


@dataclass(frozen=True)
class Imported:
    paths: set[str]
    # In order, those that Python code imports. What a compiled module imports is in no source.
    in_order: list[str]


def imported(log: str) -> Imported:
    """From a run of WATCH under -X importtime, which lists a module after all that it imports."""
    paths = dict(re.findall(r"^compiled module: (\S+) (.+)$", log, re.MULTILINE))
    in_order: list[tuple[int, str]] = []
    lines = [(len(indent), name) for indent, name in TIMED.findall(log)]
    for index, (depth, name) in enumerate(lines):
        if name not in paths:
            continue
        start = index
        while start and lines[start - 1][0] > depth:
            start -= 1
        in_order = [entry for entry in in_order if entry[0] < start] + [(index, paths[name])]
    return Imported(set(paths.values()), list(dict.fromkeys(path for _, path in in_order)))


@dataclass(frozen=True)
class Agreement:
    real: list[str]
    not_loaded: list[str]  # called certain
    missed: list[str]
    only_possible: list[str]
    misplaced: list[str]

    def __str__(self) -> str:
        def names(paths: list[str]) -> list[str]:
            return [path.partition("site-packages/")[2].partition(".")[0] for path in paths]

        wrong = {key: names(value) for key, value in vars(self).items() if value and key != "real"}
        return f"{len(self.real)} compiled modules {wrong or 'agree'}"


def longest_common(first: list[str], second: list[str]) -> list[str]:
    best: dict[str, list[str]] = {}
    for item in first:
        earlier = (run for last, run in best.items() if second.index(last) < second.index(item))
        best[item] = [*max(earlier, key=len, default=[]), item]
    return max(best.values(), key=len, default=[])


def agreement(expected: list[dict], seen: Imported) -> Agreement:
    certain = [module["path"] for module in expected if module["certain"]]
    possible = [module["path"] for module in expected if not module["certain"]]
    shared = [path for path in certain if path in seen.in_order]
    in_place = longest_common(shared, seen.in_order)
    return Agreement(
        seen.in_order,
        [path for path in certain if path not in seen.paths],
        [path for path in seen.in_order if path not in certain + possible],
        [path for path in seen.in_order if path in possible],
        [path for path in shared if path not in in_place],
    )
