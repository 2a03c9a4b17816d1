#!/usr/bin/env python3
"""On a machine with a GPU, run `ongpu verify` in healthy and broken states.

It needs the machine that run.py describes. Runs break only scratch copies, variables and private
mount namespaces.
"""

import argparse
import fnmatch
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "real"))

import onnxruntime_states
import shared_states
from harness.predict import ONGPU
from harness.sandbox import system_files
from kit import ARCHIVE
from scene import Scene, Unavailable, require

LAYERS = ("driver", "nvrtc", "cublas", "cufft", "cudnn")
LAYERS_LIMIT_S = 3
STATES = {state.name: state for state in [*onnxruntime_states.STATES, *shared_states.STATES]}
# Their tables say what the framework does in each, and why.
BORROWED = [
    *(
        f"onnxruntime/{name}"
        for name in (
            *("visible-empty", "stub-libcuda", "compat-libcuda", "no-libcuda", "no-nvidia-uvm"),
            *("truncated-cublas", "fake-soname-link", "no-cudnn", "wheels-off-path"),
            *("cudnn-without-graph", "cudnn-without-heuristic", "cudnn-without-cnn"),
            *("cudnn-other-ops", "wheels-preloaded"),
        )
    ),
    *("torch/system-cudnn-on-path", "jax/visible-empty", "cupy/stub-libcuda"),
]


@dataclass(frozen=True)
class Run:
    name: str
    steps: Sequence[Callable[[Scene], None]]
    passing: Sequence[str] = ()  # probes that must pass
    cause: str | None = None  # without one, the run must pass
    framework: str | None = None
    readers: Sequence[str] = ()  # probes that must recognise the digit
    prefix: bool = False
    limit_s: float | None = None


def system_cudnn_as_archive(scene: Scene) -> None:
    """Links to the system's cuDNN, in the layout of NVIDIA's archive."""
    headers = [
        *Path("/usr/include").glob("**/cudnn*.h"),
        *Path("/usr/local").glob("cuda/*/cudnn*.h"),
    ]
    for folder, files in (("lib", system_files("libcudnn*.so*")), ("include", headers)):
        (scene.folder / "cudnn" / folder).mkdir(parents=True)
        for name, file in {file.name: file for file in require(files, "system cuDNN")}.items():
            (scene.folder / "cudnn" / folder / name).symlink_to(file)


def borrowed(name: str) -> Run:
    state, framework = STATES[name], name.split("/")[0]
    passing = [framework] if state.outcome == "gpu" else []
    return Run(name, state.steps, passing, None if passing else state.code, framework)


# The first run reads the libraries from the disk, so the second is the one that is timed.
ALONE = [
    Run("layers-cold", [], LAYERS, readers=["cudnn"]),
    Run("layers", [], LAYERS, readers=["cudnn"], limit_s=LAYERS_LIMIT_S),
    Run("prefix", [system_cudnn_as_archive], [*LAYERS, "program"], readers=["cudnn"], prefix=True),
    # One at a time: the machine's environment may hold other packages that are broken.
    *(
        Run(
            f"{name}/healthy",
            [partial(shared_states.own_environment, name)],
            ["driver", name],
            framework=name,
        )
        for name in ("torch", "jax", "cupy")
    ),
    Run(
        "onnxruntime/healthy",
        [onnxruntime_states.gpu_build],
        ["driver", "cublas", "cudnn", "onnxruntime"],
        readers=["cudnn", "onnxruntime"],
    ),
]
TOGETHER = [
    Run(
        "layers/visible-empty",
        [partial(onnxruntime_states.visible_devices, "")],
        (),
        "gpu-not-exposed",
    ),
    Run(
        "layers/no-cudnn-graph",
        [partial(onnxruntime_states.cudnn_without, "graph")],
        ["cublas"],
        "library-missing",
    ),
    *map(borrowed, BORROWED),
]


def problems_of(run: Run, status: int, report: dict, seconds: float) -> list[str]:
    probes = report.get("probes", [])
    errors = [finding["code"] for finding in report["findings"] if finding["level"] == "error"]
    passed = {probe["name"] for probe in probes if probe["outcome"] == "passed"}
    readers = {probe["name"] for probe in probes if probe["digit"] == report["sample"]}
    problems = [f"{name} did not pass" for name in run.passing if name not in passed]
    problems += [f"{name} did not read the digit" for name in run.readers if name not in readers]
    problems += [
        f"check predicted otherwise: {finding['evidence']}"
        for finding in report["findings"]
        if finding["code"] == "prediction-wrong"
    ]
    if status != (1 if run.cause else 0):
        problems.append(f"status {status}, with {errors or report.get('error')}")
    if run.cause and next(iter(errors), None) not in run.cause.split("|"):
        problems.append(f"the first error is not {run.cause}: {errors}")
    if run.cause and not any(code.startswith(("probe-", "wrong-")) for code in errors):
        problems.append("no probe failed")
    if run.limit_s and seconds > run.limit_s:
        problems.append(f"over {run.limit_s} s")
    return problems


def summary(probe: dict) -> str:
    took = f" in {probe['milliseconds']} ms" if probe["milliseconds"] is not None else ""
    detail = f": {probe['detail'][:140]}" if probe["detail"] else ""
    return f"{probe['title']} {probe['outcome']}{took}{detail}"


def perform(run: Run, kit: Path) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        scene = Scene(Path(folder), kit)
        try:
            for step in run.steps:
                step(scene)
        except Unavailable as reason:
            print(f"skip {run.name}: {reason}", flush=True)
            return {"name": run.name, "skipped": True, "problems": []}
        command = [ONGPU, "verify", "--json"]
        command += ["--prefix", scene.folder / "cudnn"] if run.prefix else [scene.environment.root]
        command += ["--framework", run.framework] if run.framework else []
        command += ["--preload"] if scene.program.preload else []
        started = time.monotonic()
        done = scene.sandbox.run(command)
        seconds = time.monotonic() - started
    report = json.loads(done.stdout or json.dumps({"findings": [], "error": done.stderr}))
    problems = problems_of(run, done.returncode, report, seconds)
    shown = [p for p in report.get("probes", []) if run in ALONE or p["outcome"] != "passed"]
    lines = [*problems, *(summary(probe) for probe in shown if probe["outcome"] != "skipped")]
    head = f"{'FAIL' if problems else 'ok':4} {run.name}: {seconds:.1f} s"
    print("\n     ".join([head, *lines]), flush=True)
    return {"name": run.name, "skipped": False, "problems": problems, "report": report}


def main(arguments: Sequence[str] = ()) -> int:
    """Returns the number of failures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="runs to do, as globs")
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--details", type=Path, help="write every report here, as JSON")
    options = parser.parse_args(arguments)
    alone, together = (
        [run for run in runs if any(fnmatch.fnmatch(run.name, p) for p in options.patterns)]
        for runs in (ALONE, TOGETHER)
    )
    with tempfile.TemporaryDirectory() as kit, ThreadPoolExecutor(options.jobs) as pool:
        if ARCHIVE.exists():
            subprocess.run(["tar", "-C", kit, "-xf", ARCHIVE], check=True)
        results = [perform(run, Path(kit)) for run in alone]
        results += pool.map(partial(perform, kit=Path(kit)), together)
    if options.details:
        options.details.write_text(json.dumps(results, indent=1))
    ran = sum(not result["skipped"] for result in results)
    failed = sum(bool(result["problems"]) for result in results)
    print(f"{ran - failed} of {ran} verify runs are right; {len(results) - ran} skipped")
    return failed if ran else 1


if __name__ == "__main__":
    sys.exit(min(main(sys.argv[1:]), 1))
