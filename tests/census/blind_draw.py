"""Packages that were chosen without sight of the code."""

from census.stacks import (
    NUMPY,
    TORCH_28,
    TORCH_29,
    TORCH_210,
    TORCH_211,
    TORCH_212,
    TORCH_216,
    cu12,
    cu13,
)
from census.table import Package

FBGEMM = Package(
    "fbgemm-gpu-genai",
    "import fbgemm_gpu.experimental.gen_ai",
    "*/*_experimental_gen_ai.so",
    refusal="std::bad_alloc",  # it aborts as it registers its operators with another torch
)
FPS_USE = "import torch, torch_quickfps; torch_quickfps.sample(torch.rand(1, 64, 3), 8)"
FPS_12 = Package("torch-quickfps-cu128", FPS_USE, "*/torch_quickfps/_core*.so")
FPS_13 = Package("torch-quickfps-cu130", FPS_USE, "*/torch_quickfps/_core*.so")
TORCHMD = Package("torchmd-net-cu12", "import torchmdnet.extensions", "*/torchmdnet_extensions*.so")
SPHERICART = Package(
    "sphericart-torch",
    "import sphericart.torch",
    "*/libsphericart_torch.so",
    refusal="try to re-install from source",
)
DEEPWAVE = Package("deepwave", "import deepwave", "*/libdeepwave_C.so")
GPTQ = Package("auto-gptq", "import torch, autogptq_cuda_256", "*/autogptq_cuda_256*.so")
FLASH = Package("vllm-flash-attn", "import vllm_flash_attn", "*/vllm_flash_attn_2_cuda*.so")
SAVER = Package(
    "torch-memory-saver",
    "import torch\n"
    "from torch_memory_saver import torch_memory_saver as saver\n"
    "saver.hook_mode = 'torch'\n"
    "saver._ensure_initialized()",
    "*/torch_memory_saver_hook_mode_torch*.so",
)
EQUIVARIANCE = Package(
    "cuequivariance-ops-torch-cu12",
    "import torch, cuequivariance_ops_torch",
    "*/cuequivariance_ops_torch_ext*.so",
    ("cuequivariance-ops-cu12",),
)
NIXL = Package("nixl-cu12", "import nixl_cu12._api", "*/libnixl.so")

CVCUDA = Package("cvcuda-cu12", "import cvcuda", "*/libcvcuda*.so*")
ASTRA = Package("astra-toolbox", "import astra; astra.use_cuda()", "*/libastra.so*")
OSQP = Package("osqp-cu12", "import osqp_cuda, osqp; osqp.OSQP(algebra='cuda')", "*/osqp_cuda*.so")
COLMAP = Package("pycolmap-cuda12", "import pycolmap; assert pycolmap.has_cuda", "*/_core*.so")
MLX = Package("mlx-cuda-12", "import mlx.core", "*/libmlx.so", ("mlx",))
NVCOMP = Package(
    "nvidia-nvcomp-cu12",
    "from nvidia import nvcomp",
    "*/nvcomp_impl*.so",
    ("nvidia-libnvcomp-cu12",),
)
NYXUS = Package("nyxus-cuda12x", "import nyxus", "*/nyxus/backend*.so")
SNAPML = Package("snapml", "import snapml; snapml.LogisticRegression(use_gpu=True)", "*/libsnapml*")
NCCL = Package(
    "nccl4py",
    "import nccl.bindings.nccl as nccl; nccl.get_version()",
    "*/libnccl.so.2",
    refusal="DynamicLibNotFoundError: .*",
)

FBGEMM_13, FBGEMM_14 = "fbgemm-gpu-genai==1.3.0", "fbgemm-gpu-genai==1.4.2"
EQUIVARIANCE_08 = "cuequivariance-ops-torch-cu12==0.8.1"
ASTRA_25 = "astra-toolbox==2.5.0"
OSQP_11 = "osqp-cu12==1.1.3"
COLMAP_42 = "pycolmap-cuda12==4.2.1"
MLX_032 = "!mlx==0.32.5 mlx-cuda-12==0.32.5"
MLX_WHEELS = "nvidia-nccl-cu12==2.27.3 " + cu12("cublas cufft cuda-nvrtc cusolver cudnn")
NVCOMP_61 = f"nvidia-nvcomp-cu12==6.0.0.12 {NUMPY}"
SPARSE = "cuda-runtime cublas cusparse nvjitlink"

CASES = [
    FBGEMM.case("1.3-torch2.8", TORCH_28, FBGEMM_13),
    FBGEMM.case("1.4-torch2.9", TORCH_29, FBGEMM_14),
    FBGEMM.case("1.3-torch2.9", TORCH_29, FBGEMM_13),
    FBGEMM.case("1.4-torch2.8", TORCH_28, FBGEMM_14),
    FBGEMM.case("1.4-torch2.10", TORCH_210, FBGEMM_14),
    FBGEMM.case("1.4-torch2.12", TORCH_212, FBGEMM_14),
    FPS_12.case("torch2.10", TORCH_210, "torch-quickfps-cu128==2.1.0"),
    FPS_12.case("torch2.8", TORCH_28, "!torch-quickfps-cu128==2.1.0"),
    FPS_12.case("torch2.12", TORCH_212, "torch-quickfps-cu128==2.1.0"),
    FPS_12.case("torch2.11-over-2.10", TORCH_210, "torch-quickfps-cu128==2.1.0", TORCH_211),
    FPS_13.case("torch2.11", TORCH_211, "torch-quickfps-cu130==2.1.0"),
    FPS_13.case("torch2.16", TORCH_216, "torch-quickfps-cu130==2.1.0"),
    FPS_13.case("torch2.10", TORCH_210, "torch-quickfps-cu130==2.1.0"),
    TORCHMD.case("torch2.8", TORCH_28, "!torchmd-net-cu12==2.4.14"),
    TORCHMD.case("torch2.10", TORCH_210, "!torchmd-net-cu12==2.4.14"),
    TORCHMD.case("torch2.11", TORCH_211, "!torchmd-net-cu12==2.4.14"),
    SPHERICART.case("torch2.8", TORCH_28, "sphericart-torch==2.0.4"),
    SPHERICART.case("torch2.10", TORCH_210, "sphericart-torch==2.0.4"),
    SPHERICART.case("torch2.12", TORCH_212, "sphericart-torch==2.0.4"),
    SPHERICART.case("torch2.16", TORCH_216, "!sphericart-torch==2.0.4"),
    DEEPWAVE.case("torch2.9", TORCH_29, "deepwave==0.1.1"),
    DEEPWAVE.case("torch2.16", TORCH_216, "deepwave==0.1.1"),
    GPTQ.case("torch2.8", TORCH_28, "!auto-gptq==0.7.1"),
    GPTQ.case("torch2.11", TORCH_211, "!auto-gptq==0.7.1"),
    FLASH.case("torch2.9", TORCH_29, "!vllm-flash-attn==2.6.2"),
    SAVER.case("torch2.9", TORCH_29, "torch-memory-saver==0.0.10"),
    SAVER.case("torch2.12", TORCH_212, "torch-memory-saver==0.0.10"),
    EQUIVARIANCE.case("torch2.8", TORCH_28, EQUIVARIANCE_08),
    EQUIVARIANCE.case("torch2.10", TORCH_210, EQUIVARIANCE_08),
    EQUIVARIANCE.case("torch2.12", TORCH_212, EQUIVARIANCE_08),
    EQUIVARIANCE.case("torch2.11-over-2.8", TORCH_28, EQUIVARIANCE_08, TORCH_211),
    NIXL.case("torch2.9", TORCH_29, "nixl-cu12==1.5.2"),
    NIXL.case("torch2.10", TORCH_210, "nixl-cu12==1.5.2"),
    NIXL.case("torch2.12", TORCH_212, "nixl-cu12==1.5.2"),
    CVCUDA.case("alone", "cvcuda-cu12==0.19.0"),
    CVCUDA.case("beside-torch2.8", TORCH_28, "cvcuda-cu12==0.19.0"),
    CVCUDA.case("beside-torch2.12", TORCH_212, "cvcuda-cu12==0.19.0"),
    ASTRA.case("alone", ASTRA_25),
    ASTRA.case("beside-torch2.11", TORCH_211, ASTRA_25),
    ASTRA.case("no-deps", f"{NUMPY} scipy", f"!{ASTRA_25}"),
    ASTRA.case("no-cufft", ASTRA_25, "-nvidia-cufft-cu12"),
    ASTRA.case("cuda13", f"{NUMPY} scipy {cu13('cuda-runtime cufft')}", f"!{ASTRA_25}"),
    OSQP.case("on-path", f"{OSQP_11} {cu12(SPARSE)}", on_path=True),
    OSQP.case("torch2.9-on-path", TORCH_29, OSQP_11, on_path=True),
    OSQP.case("off-path", f"{OSQP_11} {cu12(SPARSE)}"),
    OSQP.case("alone", OSQP_11),
    OSQP.case("cuda13", f"{OSQP_11} {cu13(SPARSE)}", on_path=True),
    OSQP.case("no-cusparse", f"{OSQP_11} {cu12('cuda-runtime cublas nvjitlink')}", on_path=True),
    COLMAP.case("alone", COLMAP_42),
    COLMAP.case("beside-torch2.10", TORCH_210, COLMAP_42),
    COLMAP.case("no-deps", NUMPY, f"!{COLMAP_42}"),
    COLMAP.case("no-x11", COLMAP_42, hide=("libSM.*", "libICE.*", "libXext.*")),
    COLMAP.case("cuda13", f"{NUMPY} {cu13('cuda-runtime curand')}", f"!{COLMAP_42}"),
    MLX.case("cuda12.8", MLX_WHEELS, MLX_032),
    MLX.case("beside-torch2.9", TORCH_29, MLX_032),
    MLX.case("no-deps", MLX_032),
    MLX.case("no-nccl", MLX_WHEELS, MLX_032, "-nvidia-nccl-cu12"),
    MLX.case("beside-torch2.11", TORCH_211, MLX_032),
    NVCOMP.case("alone", NVCOMP_61),
    NVCOMP.case("beside-torch2.12", TORCH_212, NVCOMP_61),
    NVCOMP.case("no-library", NVCOMP_61, "-nvidia-libnvcomp-cu12"),
    NYXUS.case("on-path", f"nyxus-cuda12x==0.11.0 {cu12('cuda-runtime cufft')}", on_path=True),
    NYXUS.case("alone", "nyxus-cuda12x==0.11.0"),
    NYXUS.case("cuda13", f"nyxus-cuda12x==0.11.0 {cu13('cuda-runtime cufft')}", on_path=True),
    NYXUS.case("torch2.10-on-path", TORCH_210, "nyxus-cuda12x==0.11.0", on_path=True),
    NCCL.case("beside-torch2.10", TORCH_210, "nccl4py==0.7.0"),
    NCCL.case("beside-torch2.12", TORCH_212, "nccl4py==0.7.0"),
    NCCL.case("beside-torch2.16", TORCH_216, "nccl4py==0.7.0"),
    NCCL.case("alone", "nccl4py==0.7.0"),
    SNAPML.case("alone", "snapml==1.17.2"),
    SNAPML.case("beside-torch2.8", TORCH_28, "snapml==1.17.2"),
    SNAPML.case("no-openmp", "snapml==1.17.2", hide=("libgomp.*",)),
]
