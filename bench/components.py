#!/usr/bin/env python3
"""Measure `check` on real environments of many GPU packages. Every figure is a ratio in one run."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

sys.path[1:1] = [str(Path(__file__).resolve().parents[1] / p) for p in ("tests", "tests/real")]

from census.scene import run_step
from census.stacks import ADD_ONS, TORCH_WITH_ADD_ONS
from harness.environments import CACHE, Environment, create_venv
from harness.predict import ONGPU
from scale import MOST_GROWTH, TIMES, report_of

from check import MOST_MEGABYTES, peak_megabytes, seconds

HARDWARE = ["--gpu", "A100", "--driver", "580.82.07"]
LEAST_RATIO = 50
MOST_SLOWDOWN = 1.05  # an allowance for noise
USUAL_ADD_ONS, PLAIN_TO_EACH = 10, 10


def create(root: Path, requirements: str) -> Environment:
    environment = create_venv(root)
    run_step(environment, requirements)
    return environment


def checking(environment: Environment, names: Iterable[str], program: Path = ONGPU) -> list[str]:
    """The command, once it is seen to judge these: skipping them would be fast too."""
    command = [str(program), "check", str(environment.root), *HARDWARE]
    done = subprocess.run([*command, "--json"], capture_output=True, check=False)
    entries = json.loads(done.stdout).get("frameworks", [])
    absent = set(names) - {entry["name"] for entry in entries if entry["verdict"] == "gpu"}
    if absent or done.returncode:
        sys.exit(f"{program} ends with {done.returncode}; not `gpu`: {', '.join(sorted(absent))}")
    return command


def medians(first: list[str], second: list[str], runs: int) -> tuple[float, float]:
    """The two alternate, so that the ratio holds on a noisy machine."""
    pairs = [(seconds(first), seconds(second)) for _ in range(runs + 1)][1:]
    return statistics.median(p[0] for p in pairs), statistics.median(p[1] for p in pairs)


def show(label: str, value: float, remark: str = "") -> None:
    print(f"  {label:34}{value:9.2f} {remark}".rstrip(), flush=True)


def against_importing(environment: Environment, runs: int, scratch: Path) -> bool:
    print(f"torch with {', '.join(ADD_ONS)}")
    names = ["torch", *ADD_ONS]
    check = checking(environment, names)
    importing = [str(environment.python), "-W", "ignore", "-c", f"import {', '.join(names)}"]
    ours, theirs = medians(check, importing, runs)
    megabytes = peak_megabytes(check, scratch)
    show("check, ms", ours * 1e3)
    show("importing them, ms", theirs * 1e3)
    show("ratio", theirs / ours, f"(goal: {LEAST_RATIO} or more)")
    show("peak RSS, MB", megabytes, f"(goal: at most {MOST_MEGABYTES})")
    return theirs / ours >= LEAST_RATIO and megabytes <= MOST_MEGABYTES


def against_baseline(baseline: Path, runs: int, scratch: Path) -> bool:
    print(f"ONNX Runtime, against {baseline}")
    environment = create(scratch / "onnxruntime", "onnxruntime-gpu[cuda,cudnn]==1.22.0")
    os.environ["LD_LIBRARY_PATH"] = ":".join(map(str, environment.wheel_folders()))
    new, old = (checking(environment, ["onnxruntime"], each) for each in (ONGPU, baseline))
    ours, theirs = medians(new, old, runs)
    del os.environ["LD_LIBRARY_PATH"]
    show("check, ms", ours * 1e3)
    show("the baseline, ms", theirs * 1e3)
    show("ratio", ours / theirs, f"(goal: at most {MOST_SLOWDOWN})")
    return ours / theirs <= MOST_SLOWDOWN


def add_package(site: Path, name: str, binary: Path | None) -> None:
    folder, record = site / name, site / f"{name}-1.0.dist-info"
    folder.mkdir()
    record.mkdir()
    source, requires = "", ""
    if binary:
        shutil.copy(binary, folder)  # a link would be one file, which is read once
        source = f"import torch\ntorch.ops.load_library(__path__[0] + '/{binary.name}')\n"
        requires = "Requires-Dist: torch\n"
    (folder / "__init__.py").write_text(source)
    (record / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{requires}"
    )
    files = [*folder.iterdir(), record / "METADATA", record / "RECORD"]
    (record / "RECORD").write_text("".join(f"{file.relative_to(site)},,\n" for file in files))


def instructions(command: list[str], scratch: Path) -> int:
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no"]
    counted = report_of([*counter, f"--cachegrind-out-file={scratch}/counts", *command], 0)
    return int(re.findall(r"I +refs: +([\d,]+)", counted)[0].replace(",", ""))


def with_more_packages(environment: Environment, scratch: Path) -> bool:
    print(f"with copies of torchvision's extension, and {PLAIN_TO_EACH} plain packages to each")
    site = environment.site_packages
    names: list[str] = []
    costs = []
    for count in (0, USUAL_ADD_ONS, USUAL_ADD_ONS * TIMES):
        for index in range(len(names), count):
            names.append(f"addon{index}")
            add_package(site, names[-1], site / "torchvision/_C.so")
            for plain in range(PLAIN_TO_EACH):
                add_package(site, f"plain{index}x{plain}", None)
        check = checking(environment, names)
        costs.append(instructions(check, scratch))
        remark = f"({peak_megabytes(check, scratch):.0f} MB)"
        show(f"{count} more, million instructions", costs[-1] / 1e6, remark)
    base, usual, large = costs
    whole, added = large / usual, (large - base) / (usual - base)
    show("growth", whole, f"(goal: at most {TIMES})")
    show("growth of the added cost", added, f"(goal: at most {MOST_GROWTH})")
    return whole <= TIMES and added <= MOST_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="another ongpu, to time on ONNX Runtime")
    parser.add_argument(
        "--runs", type=int, default=7, help="pairs; 30 times as many with a baseline"
    )
    options = parser.parse_args()
    os.environ.pop("LD_LIBRARY_PATH", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a warm import has its bytecode
    CACHE.mkdir(parents=True, exist_ok=True)
    met = True
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=CACHE) as folder:
        scratch = Path(folder)
        if options.baseline:
            met &= against_baseline(options.baseline.resolve(), 30 * options.runs, scratch)
        environment = create(scratch / "torch", TORCH_WITH_ADD_ONS)
        met &= against_importing(environment, options.runs, scratch)
        met &= with_more_packages(environment, scratch)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
