"""Environments rebuilt from public bug reports: the verdict, the status and the cause named."""

import dataclasses
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest
from census import kit
from census.development import BARE_VLLM, BITSANDBYTES, FAISS_114, ONNXRUNTIME, ORT_122
from census.scene import run_step
from census.score import BROKEN, DRIVER
from census.stacks import (
    ADD_ONS,
    TORCH_28,
    TORCH_29,
    TORCH_210,
    TORCH_211,
    TORCH_212,
    TORCH_216,
    TORCH_WITH_ADD_ONS,
    cu12,
)
from harness.environments import create_conda, create_venv
from harness.lab import Lab
from harness.predict import ONGPU
from harness.sandbox import system_files

GPU, CPU_ONLY = {"gpu"}, {"cpu-only"}
# A fault that shows only on the GPU, in some of a package's work, may be a warning.
ANY = GPU | BROKEN | {"unknown"}


@dataclass(frozen=True)
class Report:
    name: str
    steps: Sequence[str | Callable[[Lab], object]]  # a string is a step of the census
    entry: str  # a pattern for the name in `frameworks`
    verdicts: set[str]
    cause: Sequence[str] = ()  # patterns that one finding must match
    program: str | None = None  # shows the truth with no GPU...
    prints: str = ""  # ...by printing this
    conda: Sequence[str] = ()
    gpu: str = "A100"
    driver: str = DRIVER


def no_numa(lab):
    lab.sandbox.hide(system_files("libnuma.*"))


def no_compiler(lab):
    lab.sandbox.hide(Path("/usr/bin", name) for name in ("cc", "gcc", "clang"))


def no_python_header(lab):
    ask = "import sysconfig; print(sysconfig.get_path('include'))"
    folder = lab.sandbox.run([lab.environment.python, "-c", ask]).stdout.strip()
    lab.sandbox.hide([Path(folder, "Python.h")])


TRITON = "from triton.backends.nvidia.driver import CudaUtils; CudaUtils()"
CUBLAS = "import ctranslate2, ctypes; print(ctypes.CDLL('libcublas.so.12'))"
XGBOOST = "import xgboost; print(xgboost.build_info())"
CUDA_13 = r"CUDA 13|libcudart\.so\.13"
PYTHON_312 = ["python=3.12"]

REPORTS = [
    Report(
        "torchaudio-for-cuda-13",
        [TORCH_28, "torchaudio==2.11.0"],
        "torchaudio",
        BROKEN,
        ["torchaudio", CUDA_13],
        "import torchaudio",
        "libcudart.so.13: cannot open",
    ),
    Report(
        "torchvision-for-older-torch",
        [TORCH_210, "pillow", "!torchvision==0.24.1"],
        "torchvision",
        BROKEN,
        ["torchvision", r"2\.9", r"2\.10"],
        "import torchvision",
        "operator torchvision::nms does not exist",
    ),
    Report(
        "vllm-for-cuda-13",
        [TORCH_210, *BARE_VLLM],
        "vllm",
        BROKEN,
        ["vllm", CUDA_13],
        "import vllm._C",
        "libcudart.so.13: cannot open",
    ),
    Report(
        "sgl-kernel-for-newer-torch",
        [TORCH_28, "!sgl-kernel==0.3.21"],
        "sgl-kernel",
        BROKEN,
        ["sgl.kernel", "torch", "maybe_as_int_slow_path"],
        "import sgl_kernel",
        "undefined symbol: _ZNK3c106SymInt22maybe_as_int_slow_pathEv",
    ),
    Report(
        "sgl-kernel-without-numa",
        [TORCH_29, "!sgl-kernel==0.3.21", no_numa],
        "sgl-kernel",
        BROKEN,
        ["libnuma"],
        "import sgl_kernel",
        "libnuma.so.1: cannot open",
    ),
    Report(
        "torchaudio-for-another-cuda-minor",
        ["!torchaudio==2.10.0"],
        "torchaudio",
        BROKEN,
        ["torchaudio", r"12\.8", r"12\.9"],
        "import torchaudio",
        "compiled with different CUDA versions",
        conda=["pytorch=2.10.0=cuda129_mkl_py313_h623d66f_303", "numpy"],
    ),
    Report(
        "bitsandbytes-without-this-cuda",
        [TORCH_216, "bitsandbytes==0.46.1"],
        "bitsandbytes",
        BROKEN,
        ["bitsandbytes", r"cuda132|13\.2"],
        BITSANDBYTES.use,
        "CUDA binary not found",
    ),
    Report(
        "leftover-cuda-12-wheels",
        [TORCH_28, TORCH_211, "bitsandbytes==0.49.2"],
        "bitsandbytes",
        BROKEN,
        ["(?i)nvjitlink", "-cu12"],
        BITSANDBYTES.use,
        "libnvJitLink.so.13: cannot open",
    ),
    Report(
        "triton-without-compiler",
        [TORCH_28, no_compiler],
        "torch",
        GPU,
        ["(?i)triton", "compiler|gcc"],
        TRITON,
        "Failed to find C compiler",
    ),
    Report(
        "triton-without-python-header",
        [TORCH_28, no_python_header],
        "torch",
        GPU,
        ["(?i)triton", r"Python\.h"],
        TRITON,
        "Python.h: No such file",
    ),
    Report(
        "tensorflow-on-rtx-5090",
        ["tensorflow[and-cuda]==2.20.0"],
        "tensorflow",
        ANY,
        ["(?i)tensorflow", "INVALID_PTX"],
        gpu="RTX 5090",
    ),
    Report(
        "ctranslate2-on-rtx-5080",
        [f"ctranslate2==4.5.0 setuptools<81 {cu12('cublas cudnn')}", Lab.put_wheels_on_path],
        "ctranslate2",
        ANY,
        ["(?i)int8"],
        gpu="RTX 5080",
    ),
    Report(
        "xformers-on-rtx-5090",
        [TORCH_28, "xformers==0.0.32.post2"],
        "xformers",
        ANY,
        ["(?i)xformers", "Hopper|sm_90"],
        gpu="RTX 5090",
    ),
    Report(
        "paddle-without-cuda",
        ["paddlepaddle==3.1.0 setuptools"],
        "paddle.*",
        CPU_ONLY,
        ["(?i)paddle"],
        "import paddle; print('CUDA:', paddle.is_compiled_with_cuda())",
        "CUDA: False",
    ),
    Report(
        "lightgbm-without-cuda",
        ["lightgbm==4.7.0"],
        "lightgbm",
        CPU_ONLY,
        ["(?i)lightgbm"],
        "import lightgbm, numpy; rows = numpy.random.rand(50, 2)\n"
        "lightgbm.train({'device': 'cuda'}, lightgbm.Dataset(rows, rows[:, 0].copy()))",
        "CUDA Tree Learner was not enabled",
    ),
    Report(
        "xgboost-without-cuda",
        ["xgboost-cpu==3.0.5"],
        "xgboost.*",
        CPU_ONLY,
        ["(?i)xgboost"],
        XGBOOST,
        "'USE_CUDA': False",
    ),
    Report(
        "xgboost-with-its-driver",
        ["xgboost==3.5.0"],
        "xgboost",
        GPU,
        [],
        XGBOOST,
        "'CUDA_VERSION': [13,",
        conda=PYTHON_312,
    ),
    Report(
        "xgboost-with-an-older-driver",
        ["xgboost==3.5.0"],
        "xgboost",
        BROKEN,
        ["580"],
        conda=PYTHON_312,
        driver="570.124.06",
    ),
    Report(
        "faiss-on-a100", [FAISS_114], "faiss.*", GPU, [], "import faiss; print(faiss)", "<module"
    ),
    Report("faiss-on-h100", [FAISS_114], "faiss.*", BROKEN, ["sm_90"], gpu="H100"),
    Report(
        "llama.cpp-on-t4",
        [],
        "native|.*llama.*",
        BROKEN,
        ["sm_75"],
        conda=["llama.cpp=7880=cuda129_heccb243_0"],
        gpu="T4",
    ),
    Report(
        "llama.cpp-with-vulkan",
        [],
        "native|.*llama.*",
        GPU | {"unknown"},
        ["Vulkan"],
        conda=["llama.cpp=9222=cpu_mkl_h261e0c4_0"],
    ),
    Report(
        "ctranslate2-that-imports-torch",
        [f"{TORCH_28} ctranslate2==4.6.3 faster-whisper setuptools<81"],
        "ctranslate2",
        GPU,
        [],
        CUBLAS,
        "<CDLL 'libcublas.so.12'",
    ),
    # Importing torch gives it cuBLAS, but not the parts of cuDNN that a convolution opens.
    Report(
        "ctranslate2-with-its-own-cudnn-front",
        [f"{TORCH_28} ctranslate2==4.6.0 faster-whisper setuptools<81"],
        "ctranslate2",
        BROKEN,
        ["libcudnn_ops"],
        "import ctranslate2, ctypes, glob\n"
        "front = ctypes.CDLL(*glob.glob(ctranslate2.__path__[0] + '.libs/libcudnn*'))\n"
        "front.cudnnCreateTensorDescriptor(ctypes.byref(ctypes.c_void_p()))",
        "Unable to load any of {libcudnn_ops",
    ),
    Report(
        "ctranslate2-that-does-not-import-torch",
        [f"{TORCH_28} ctranslate2==4.8.5 faster-whisper"],
        "ctranslate2",
        BROKEN,
        ["(?i)cublas"],
        CUBLAS,
        "libcublas.so.12: cannot open",
    ),
    Report(
        "nccl-overwritten",
        [TORCH_212, "nvidia-nccl-cu12==2.29.3"],
        "torch",
        BROKEN,
        ["nvidia-nccl-cu12", "nvidia-nccl-cu13"],
        "import torch",
        "undefined symbol: ncclCommResume",
    ),
    Report(
        "onnxruntime-off-the-path",
        [ORT_122],
        "onnxruntime",
        {"cpu-fallback"},
        ["(?i)cublas"],
        ONNXRUNTIME.use,
        "libcublasLt.so.12: cannot open",
    ),
]


def really(lab, program):
    sandbox = dataclasses.replace(lab.sandbox, cached=[kit.driver_folder()])
    return sandbox.run([lab.environment.python, "-B", "-c", program])


def check(lab, target, gpu="A100", driver=DRIVER):
    done = lab.sandbox.run([ONGPU, "check", target, "--json", "--gpu", gpu, "--driver", driver])
    return json.loads(done.stdout), done.returncode


def prose(finding):
    return json.dumps([finding[field] for field in ("message", "evidence", "fix", "subjects")])


@pytest.mark.parametrize("report", REPORTS, ids=lambda report: report.name)
def test_report(report, lab, pytestconfig):
    if report.conda:
        create_conda(lab.environment.root, *report.conda)
    else:
        create_venv(lab.environment.root)
    for step in report.steps:
        step(lab) if callable(step) else run_step(lab.environment, step)
    if report.program:
        done = really(lab, report.program)
        assert report.prints in done.stdout + done.stderr
    if pytestconfig.getoption("observe_only"):
        return

    result, status = check(lab, lab.environment.root, report.gpu, report.driver)
    shown = json.dumps(result["findings"], indent=1)
    entries = [e for e in result.get("frameworks", []) if re.fullmatch(report.entry, e["name"])]
    verdicts = {entry["verdict"] for entry in entries}
    assert verdicts and verdicts <= report.verdicts, shown
    assert status == int(bool(verdicts & BROKEN)), shown
    texts = [prose(f) for f in result["findings"] if status == 0 or f["level"] == "error"]
    if report.cause:
        assert any(all(re.search(each, text) for each in report.cause) for text in texts), shown


def test_fitting_add_ons_pass_as_an_environment_and_as_a_file(lab, pytestconfig):
    run_step(create_venv(lab.environment.root), TORCH_WITH_ADD_ONS)
    done = really(lab, f"import {', '.join(ADD_ONS)}")
    assert done.returncode == 0, done.stderr
    if pytestconfig.getoption("observe_only"):
        return

    result, status = check(lab, lab.environment.root)
    verdicts = {entry["name"]: entry["verdict"] for entry in result["frameworks"]}
    assert verdicts.items() >= dict.fromkeys(["torch", *ADD_ONS], "gpu").items()
    assert status == 0, result["findings"]
    result, status = check(lab, lab.environment.site_packages / "torchvision/_C.so")
    assert status == 0, result["findings"]
    assert {entry["verdict"] for entry in result["frameworks"]} == GPU
