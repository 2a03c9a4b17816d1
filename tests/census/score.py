"""Hold `ongpu check` against the truth."""

import json
from dataclasses import dataclass

from harness.predict import ONGPU, Json

from census.scene import Scene, normalised
from census.table import Package
from census.truth import LOADS, Truth

DRIVER = "580.82.07"
AGREE, FALSE_PASS, FALSE_ALARM, UNKNOWN = GRADES = "agree", "false pass", "false alarm", "unknown"
BROKEN = {"fails", "cpu-fallback"}


@dataclass(frozen=True)
class Score:
    grade: str
    said: str


def check_options(scene: Scene) -> list[str]:
    return ["check", str(scene.environment.root), "--gpu", scene.case.gpu, "--driver", DRIVER]


def verdicts(report: Json, package: Package) -> set[str]:
    def names(entry: Json) -> set[str]:
        owner = entry.get("package") or ""
        return {normalised(entry["name"]), normalised(owner)}

    entries = report.get("frameworks", [])
    return {entry["verdict"] for entry in entries if names(entry) & set(package.distributions)}


def grade(report: Json, status: int, package: Package, truth: Truth) -> Score:
    said = verdicts(report, package)
    errors = [finding for finding in report["findings"] if finding["level"] == "error"]
    text = f"{'/'.join(sorted(said)) or 'no entry'}, status {status}"
    text += "".join(f"\n      {error['code']}: {error['message']}" for error in errors[:3])
    loads = truth.package.outcome == LOADS
    if (truth.healthy and errors) or (loads and said & BROKEN):
        return Score(FALSE_ALARM, text)
    if said & BROKEN:
        return Score(AGREE if status == 1 else FALSE_PASS, text)
    if not said or "unknown" in said:
        return Score(UNKNOWN, text)
    if not loads:
        return Score(FALSE_PASS, text)
    return Score(AGREE if "gpu" in said else FALSE_ALARM, text)


def score(scene: Scene, truth: Truth) -> Score:
    done = scene.sandbox.run([ONGPU, *check_options(scene), "--json"])
    if done.returncode not in (0, 1, 2) or not done.stdout:
        return Score(UNKNOWN, f"no report, status {done.returncode}: {done.stderr[-300:]}")
    return grade(json.loads(done.stdout), done.returncode, scene.case.package, truth)
