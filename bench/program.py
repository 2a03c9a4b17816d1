#!/usr/bin/env python3
"""Measure `check` on a real program of over 3,000 modules, and on growing stand-ins.

Times are processor times, the least of several runs, so a busy machine changes them little. Python
imports from its bytecode cache.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / name) for name in ("tests", "tests/real")]

from harness.environments import CACHE, create_venv
from support.ongpu import PROGRAM

from check import peak_megabytes

PACKAGES = (
    "torch==2.8.0",
    "torchvision==0.23.0",
    "transformers==5.24.1",
    "diffusers==0.44.0",
    "accelerate",
    "pandas",
    "scikit-learn",
    "matplotlib",
)
REAL = """\
import pandas, sklearn.ensemble, matplotlib.pyplot
import torch, torchvision
from transformers import pipeline
from diffusers import StableDiffusionPipeline
def main():
    StableDiffusionPipeline.from_pretrained("model").to("cuda")
"""
MODULE = """\
import os
from . import {children}
LIMIT = {index}
class Part{index}:
    '''A part.'''
{methods}
"""
METHOD = "    def run{}(self, x):\n        return [os.path.join(x, 'a') for _ in range(LIMIT)]\n"
SMALL, TIMES = 3000, 10
LEAST_SPEEDUP, MOST_MEGABYTES, MOST_GROWTH = 20, 100, 13


def seconds(command: list[str | Path], runs: int) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(runs):
        start = spent()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        times.append(spent() - start)
    return min(times)


def check_command(script: Path, python: Path) -> list[str | Path]:
    return [PROGRAM, "check", script, "--python", python, "--gpu=A100", "--driver=580.95.05"]


def modules_read(command: list[str | Path]) -> int:
    report = json.loads(subprocess.check_output([*command, "--json"]))
    return int(report["targets"][0]["program"]["modules_read"])


def measure_real(python: Path, scratch: Path, runs: int) -> bool:
    script = scratch / "real.py"
    script.write_text(REAL)
    command = check_command(script, python)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the first run fills the cache
    imports, judged = seconds([python, script], 3), seconds(command, runs)
    megabytes = peak_megabytes(list(map(str, command)), scratch)
    print(
        f"{modules_read(command)} modules: import {imports:.2f} s, check {judged * 1000:.0f} ms"
        f" (1/{imports / judged:.0f}), {megabytes:.0f} MB"
    )
    return imports / judged >= LEAST_SPEEDUP and megabytes <= MOST_MEGABYTES


def stand_in(scratch: Path, count: int) -> list[str | Path]:
    """An installed package in which each module imports two more."""
    environment = create_venv(scratch / f"env{count}")
    (environment.site_packages / "torch-2.8.0.dist-info").mkdir()  # so there is something to check
    package = environment.site_packages / "parts"
    package.mkdir()
    (package / "__init__.py").write_text("leaf = None\n")
    methods = "".join(map(METHOD.format, range(40)))
    for index in range(count):
        children = [f"m{child}" for child in (2 * index + 1, 2 * index + 2) if child < count]
        text = MODULE.format(children=", ".join(children) or "leaf", index=index, methods=methods)
        (package / f"m{index}.py").write_text(text)
    (scratch / "app.py").write_text("import parts.m0\n")
    command = check_command(scratch / "app.py", environment.python)
    assert modules_read(command) == count + 2
    return command


def measure_growth(scratch: Path, runs: int) -> bool:
    small, large = (seconds(stand_in(scratch, count), runs) for count in (SMALL, SMALL * TIMES))
    print(
        f"{SMALL} stand-in modules {small * 1000:.0f} ms, {SMALL * TIMES} of them"
        f" {large * 1000:.0f} ms ({large / small:.1f} times)"
    )
    return large / small <= MOST_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", type=Path, help=f"an interpreter that has {PACKAGES}")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        scratch = Path(folder)
        python = options.python or create_venv(scratch / "env", *PACKAGES).python
        met = [measure_real(python, scratch, options.runs), measure_growth(scratch, options.runs)]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
