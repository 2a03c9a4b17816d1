#!/usr/bin/env python3
"""On a machine with a GPU, compare `ongpu check` with packages and programs that really run.

Start it with a Python that has torch, torchvision, Triton and numba-cuda, with nvcc on PATH.
Everything that it builds or breaks lies in a scratch folder.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

ONGPU = Path(os.environ.get("ONGPU", Path(__file__).resolve().parents[2] / "build/ongpu"))

KERNEL = """
__global__ void answer(int *out) { *out = 42; }
static int run(void) {
    int *device, host = 0;
    cudaMalloc(&device, sizeof host);
    answer<<<1, 1>>>(device);
    cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
    return host;
}
"""
MODULE = f"""#include <Python.h>
{KERNEL}
static PyObject *call(PyObject *, PyObject *) {{ return PyLong_FromLong(run()); }}
static PyMethodDef methods[] = {{{{"run", call, METH_NOARGS}}, {{}}}};
static PyModuleDef module = {{PyModuleDef_HEAD_INIT, "_core", 0, -1, methods}};
PyMODINIT_FUNC PyInit__core(void) {{ return PyModule_Create(&module); }}
"""
TRITON = """
import torch, triton, triton.language as tl
@triton.jit
def answer(out):
    tl.store(out, 42)
out = torch.zeros(1, dtype=torch.int32, device="cuda")
answer[(1,)](out)
assert out.item() == 42
"""
NUMBA = """
import numpy
from numba import cuda
@cuda.jit
def answer(out):
    out[0] = 42
out = cuda.to_device(numpy.zeros(1))
answer[1, 1](out)
assert out.copy_to_host()[0] == 42
"""
VISION = """
import torch, torchvision
boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2]], device="cuda")
assert len(torchvision.ops.nms(boxes, boxes[:, 2], 0.5)) == 1
"""


@dataclass
class Trial:
    command: list[str | Path]
    check: list[str | Path]
    variables: dict[str, str] = field(default_factory=dict)


def compile_cuda(source: str, output: Path, flags: str) -> None:
    file = output.with_suffix(".cu")
    file.write_text(source)
    include = sysconfig.get_path("include")
    subprocess.run(["nvcc", *flags.split(), "-I", include, file, "-o", output], check=True)


def script(name: str, code: str, folder: Path, **variables: str) -> Trial:
    (folder / "job.py").write_text(code)
    variables |= {"TRITON_CACHE_DIR": str(folder / "cache")}
    return Trial([sys.executable, folder / "job.py"], [sys.prefix, "--framework", name], variables)


def extension(flags: str, folder: Path) -> Trial:
    (folder / "solver").mkdir()
    (folder / "solver/__init__.py").write_text("from ._core import run\n")
    compile_cuda(MODULE, folder / "solver/_core.so", f"--shared -Xcompiler -fPIC {flags}")
    code = "import solver\nassert solver.run() == 42"
    return script("solver", code, folder, PYTHONPATH=str(folder))


def program(flags: str, folder: Path) -> Trial:
    compile_cuda(KERNEL + "int main() { return run() != 42; }", folder / "app", flags)
    return Trial([folder / "app"], [folder / "app"])


# Machine code for sm_80 does not run on Hopper or anything later.
CASES: dict[str, Callable[[Path], Trial]] = {
    "extension for this GPU": partial(extension, "-arch=native"),
    "extension with sm_80 only": partial(extension, "-gencode arch=compute_80,code=sm_80"),
    "extension with PTX only": partial(extension, "-gencode arch=compute_80,code=compute_80"),
    "relocatable program with PTX": partial(program, "-arch=sm_80 -rdc=true"),
    "relocatable program without": partial(
        program, "-gencode arch=compute_80,code=sm_80 -rdc=true"
    ),
    "torchvision": partial(script, "torchvision", VISION),
    "triton": partial(script, "triton", TRITON),
    "triton without a C compiler": partial(script, "triton", TRITON, PATH="/nonexistent"),
    "numba": partial(script, "numba-cuda", NUMBA),
}


def compare(name: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        trial = CASES[name](Path(folder))
        inherited = {name: value for name, value in os.environ.items() if name != "CC"}
        run = partial(
            subprocess.run, env=inherited | trial.variables, capture_output=True, text=True
        )
        seen = run(trial.command, timeout=180)
        check = run([ONGPU, "check", "--json", *trial.check])
    report = json.loads(check.stdout)
    verdicts = [entry["verdict"] for entry in report.get("frameworks", [])]
    works = seen.returncode == 0
    agrees = (verdicts, check.returncode) == ((["gpu"], 0) if works else (["fails"], 1))
    errors = [finding["message"] for finding in report["findings"] if finding["level"] == "error"]
    outcome = "works" if works else f"fails {seen.stderr.strip().splitlines()[-1:]}"
    print(f"{'ok' if agrees else 'FAIL':4} {name}: {outcome}; check: {verdicts} {errors}")
    return agrees


if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(compare, CASES))
    print(f"{sum(results)} of {len(results)} components agree")
    sys.exit(not all(results))
