"""The pinned packages that real environments are made from."""

NUMPY_1 = "numpy==1.26.4"
NUMPY_2 = "numpy==2.4.6"

CUDA_11 = (
    "nvidia-cublas-cu11==11.11.3.6",
    "nvidia-cuda-nvrtc-cu11==11.8.89",
    "nvidia-cuda-runtime-cu11==11.8.89",
    "nvidia-cufft-cu11==10.9.0.58",
    "nvidia-curand-cu11==10.3.0.86",
    "nvidia-cudnn-cu11==8.9.6.50",
)
CUDA_12 = (
    "nvidia-cublas-cu12==12.9.3.13",
    "nvidia-cuda-nvrtc-cu12==12.9.86",
    "nvidia-cuda-runtime-cu12==12.9.79",
    "nvidia-cufft-cu12==11.4.1.4",
    "nvidia-curand-cu12==10.3.10.19",
    "nvidia-nvjitlink-cu12==12.9.86",
    "nvidia-cudnn-cu12==9.10.2.21",
)
# Those that torch 2.8 to 2.10 pin.
CUDA_12_8 = (
    "nvidia-cublas-cu12==12.8.4.1",
    "nvidia-cuda-nvrtc-cu12==12.8.93",
    "nvidia-cuda-runtime-cu12==12.8.90",
    "nvidia-cufft-cu12==11.3.3.83",
    "nvidia-curand-cu12==10.3.9.90",
    "nvidia-nvjitlink-cu12==12.8.93",
    "nvidia-cudnn-cu12==9.10.2.21",
)
CUDA_13 = (
    "nvidia-cublas==13.11.0.59",
    "nvidia-cuda-nvrtc==13.5.79",
    "nvidia-cuda-runtime==13.5.76",
    "nvidia-cufft==12.5.0.65",
    "nvidia-curand==10.4.5.76",
    "nvidia-nvjitlink==13.5.79",
    "nvidia-cudnn-cu13==9.29.0.40",
)
# torch pins its own NVIDIA wheels.
TORCH_CUDA_12 = "torch==2.5.1"
TORCH_CUDA_13 = "torch==2.11.0"

# Each onnxruntime-gpu release, with the NumPy and the NVIDIA wheels that it was built for.
ONNXRUNTIME_GPU = {
    "1.16.3": (NUMPY_1, CUDA_11),
    "1.17.1": (NUMPY_1, CUDA_11),
    "1.18.0": (NUMPY_1, CUDA_11),
    "1.20.2": (NUMPY_2, CUDA_12),
    "1.22.0": (NUMPY_2, CUDA_12),
    "1.27.0": (NUMPY_2, CUDA_13),
    "1.28.0": (NUMPY_2, CUDA_13),
    "1.32.0": (NUMPY_2, CUDA_13),
}

CONDA_ONNXRUNTIME = (
    "python=3.12",
    "onnxruntime=1.22.0=py312hadc37f1_200_cuda",
    "cuda-version=12.9",
    "cuda-cudart=12.9.79",
    "cuda-nvrtc=12.9.86",
    "cudnn=9.10.2.21",
    "libcublas=12.9.2.10",
    "libcufft=11.4.1.4",
    "libcurand=10.3.10.19",
    "libcusparse=12.5.10.65",
    "libnvjitlink=12.9.86",
)
# A real libcuda.so.1, which loads without a GPU and then reports that there is none.
CONDA_DRIVER = ("cuda-compat=12.9.1",)
