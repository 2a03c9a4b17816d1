"""What the packages of the census stand on."""

from census.table import Package

NUMPY = "numpy==2.4.6"
# Built for CUDA 12.8.
TORCH_28, TORCH_29, TORCH_210 = (f"torch=={v} {NUMPY}" for v in ("2.8.0", "2.9.1", "2.10.0"))
# Built for CUDA 13.
TORCH_211, TORCH_212, TORCH_216 = (f"torch=={v} {NUMPY}" for v in ("2.11.0", "2.12.0", "2.16.0"))

# Five compiled add-ons that fit TORCH_28, by the names that they are imported under.
ADD_ONS = {
    "torchvision": "0.23.0",
    "torchaudio": "2.8.0",
    "xformers": "0.0.32.post2",
    "bitsandbytes": "0.49.2",
    "torchao": "0.13.0",
}
TORCH_WITH_ADD_ONS = " ".join([TORCH_28, *(f"{name}=={v}" for name, v in ADD_ONS.items())])

# As torch 2.11 pins them.
CUDA_13 = {
    "cublas": "13.1.0.3",
    "cuda-cupti": "13.0.85",
    "cuda-nvrtc": "13.0.88",
    "cuda-runtime": "13.0.96",
    "cufft": "12.0.0.61",
    "curand": "10.4.0.35",
    "cusparse": "12.6.3.3",
    "nvjitlink": "13.0.88",
    "cudnn-cu13": "9.19.0.56",
    "nccl-cu13": "2.28.9",
}


def cu12(names: str) -> str:
    """constraints.txt has the versions."""
    return " ".join(f"nvidia-{name}-cu12" for name in names.split())


def cu13(names: str) -> str:
    return " ".join(f"nvidia-{name}=={CUDA_13[name]}" for name in names.split())


TORCH = Package("torch", "import torch; torch.backends.cudnn.version()", "*/libtorch_cuda.so")
CUDA_BINDINGS = Package(
    "cuda-bindings",
    "from cuda.bindings import nvrtc; nvrtc.nvrtcVersion()",
    "*/cuda/bindings/nvrtc*.so",
)
# Others bring these along. An environment is healthy only if they load too.
COMPANIONS = (TORCH, CUDA_BINDINGS)
