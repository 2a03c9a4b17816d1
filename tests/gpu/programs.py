#!/usr/bin/env python3
"""On a machine with a GPU, compare `ongpu check app.py` with what the script really does.

Start it with a Python that has torch, torchvision, Triton, JAX, CuPy, transformers and the CPU
build of onnxruntime. Each script ends by printing where it ran. What is broken lies in a scratch
folder, first on the search path.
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

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "real/probes"))

import tiny_model

ONGPU = Path(os.environ.get("ONGPU", TESTS.parent / "build/ongpu"))
SITE = Path(sysconfig.get_path("platlib"))

ON_TORCH = 'x = torch.ones(2).to("cuda")\nprint(x.sum().device.type)\n'
HIDE = 'os.environ["CUDA_VISIBLE_DEVICES"] = ""\n'
GUARDED = (
    'd = "cuda" if torch.cuda.is_available() else "cpu"\nprint(torch.ones(2).to(d).device.type)\n'
)
COMPILED = (
    "import torch\nx = torch.ones(9).cuda()\nprint(torch.compile(torch.sin)(x).device.type)\n"
)
VISION = """\
import torch, torchvision
boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2]], device="cuda")
print(torchvision.ops.nms(boxes, boxes[:, 2], 0.5).device.type)
"""
BERT = """\
import torch
from transformers import BertConfig, BertModel
model = BertModel(BertConfig(hidden_size=24, num_hidden_layers=1)).to("cuda")
print(model(torch.ones(1, 4, dtype=torch.long, device="cuda"))[0].device.type)
"""
SESSION = """\
import onnxruntime as ort
session = ort.InferenceSession("model.onnx", providers=["CUDAExecutionProvider"])
print(session.get_providers()[0].removesuffix("ExecutionProvider").lower())
"""
JAX = "import jax.numpy as jnp\nprint(jnp.ones(2).sum().device.platform)\n"
CUPY = "import cupy\nassert cupy.ones(2).sum() == 2\nprint('cuda')\n"


def spoil(package: str, pattern: str, folder: Path) -> None:
    """A twin of the package, made of links, in which the matching files are zeros."""
    subprocess.run(["cp", "-rs", *SITE.glob(f"{package}*"), folder / "first"], check=True)
    files = list((folder / "first" / package).glob(pattern))
    assert files
    for file in files:
        file.unlink()
        file.write_bytes(bytes(4096))


NO_VISION = partial(spoil, "torchvision", "_C*.so")


@dataclass
class Case:
    code: str
    really: str  # what the script is meant to do
    place: str | None = None  # the finding's code and line
    prepare: Callable[[Path], None] | None = None
    variables: dict[str, str] = field(default_factory=dict)


CASES = {
    "torch": Case("import torch\n" + ON_TORCH, "gpu"),
    "torchvision": Case(VISION, "gpu"),
    "transformers": Case(BERT, "gpu"),
    "jax": Case(JAX, "gpu", variables={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}),
    "cupy": Case(CUPY, "gpu"),
    "torch.compile": Case(COMPILED, "gpu"),
    "torch.compile without a C compiler": Case(
        COMPILED, "fails", "jit-files-missing:3", variables={"PATH": "/nonexistent"}
    ),
    "broken torchvision, imported": Case(VISION, "fails", "library-corrupt:1", NO_VISION),
    "broken torchvision, not imported": Case("import torch\n" + ON_TORCH, "gpu", None, NO_VISION),
    "GPUs hidden in time": Case(
        f"import os, torch\n{HIDE}{ON_TORCH}", "fails", "gpu-not-exposed:2"
    ),
    "GPUs hidden, with a test": Case(
        f"import os, torch\n{HIDE}{GUARDED}", "cpu-fallback", "gpu-not-exposed:2"
    ),
    "GPUs hidden too late": Case(
        f"import os, torch\ntorch.ones(1).cuda()\n{HIDE}{ON_TORCH}", "gpu", "setting-ignored:3"
    ),
    "CUDA session on a CPU build": Case(SESSION, "cpu-fallback", "cpu-only-package:2"),
    "library that is not there": Case(
        "import ctypes\nctypes.CDLL('libcudart.so.10.2')\n", "fails", "cuda-major-mismatch:2"
    ),
}


def compare(name: str) -> bool:
    case = CASES[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "first").mkdir()
        (folder / "app.py").write_text(case.code)
        (folder / "model.onnx").write_bytes(tiny_model.model())
        if case.prepare:
            case.prepare(folder)
        variables = {key: value for key, value in os.environ.items() if key != "CC"}
        variables |= dict.fromkeys(("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"), scratch)
        variables |= {"PYTHONPATH": str(folder / "first"), **case.variables}
        run = partial(subprocess.run, env=variables, cwd=folder, capture_output=True, text=True)
        seen = run([sys.executable, "-B", "app.py"], timeout=300)
        check = run([ONGPU, "check", "--json", "app.py", "--python", sys.executable])
    report = json.loads(check.stdout)
    verdict = report["targets"][0]["program"]["verdict"]
    on_gpu = seen.stdout.split()[-1:] in (["cuda"], ["gpu"])
    really = "fails" if seen.returncode else "gpu" if on_gpu else "cpu-fallback"
    places = [f"{f['code']}:{f.get('line')}" for f in report["findings"] if f["level"] != "note"]
    agrees = verdict == really == case.really and check.returncode == (really != "gpu")
    agrees &= not case.place or case.place in places
    last = seen.stderr.strip().splitlines()[-1:] if seen.returncode else ""
    print(f"{'ok' if agrees else 'FAIL':4} {name}: {really} {last}; check: {verdict} {places}")
    return agrees


if __name__ == "__main__":
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(compare, sys.argv[1:] or CASES))
    print(f"{sum(results)} of {len(results)} programs do what check says")
    sys.exit(not all(results))
