"""Packages that were chosen while `check` was being written."""

from census.stacks import (
    CUDA_BINDINGS,
    NUMPY,
    TORCH,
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

VISION = Package(
    "torchvision",
    "import torch, torchvision; torchvision.ops.nms(torch.rand(2, 4), torch.rand(2), 0.5)",
    "*/torchvision/_C*.so",
)
AUDIO = Package("torchaudio", "import torchaudio", "*/torchaudio/lib/*torchaudio*.so")
XFORMERS = Package(
    "xformers",
    "from xformers import _cpp_lib as lib\n"
    "if error := lib._cpp_library_load_exception: raise error.__cause__ or error",
    "*/xformers/_C.so",
)
# It picks its binary by the GPU, so it is shown one.
BITSANDBYTES = Package(
    "bitsandbytes",
    "import torch, bitsandbytes.cextension as extension\n"
    "torch.cuda.is_available = torch.cuda.device_count = lambda: 1\n"
    "torch.cuda.get_device_capability = lambda *device: (8, 0)\n"
    "extension.get_native_library()",
    "*/libbitsandbytes_cuda*.so",
    refusal="Configured CUDA binary not found",
)
TORCHAO = Package("torchao", "import torchao", "*/torchao/_C.*so")
SGL = Package("sgl-kernel", "import sgl_kernel", "*/sgl_kernel/*/common_ops*.so")
VLLM = Package("vllm", "import vllm._C", "*/vllm/_C.*so")
AWQ = Package("autoawq-kernels", "import torch, awq_ext", "*/awq_ext.*so")
CODEC = Package(
    "torchcodec",
    "from torchcodec.decoders import VideoDecoder\n"
    "import torchcodec._core as core; core.get_ffmpeg_library_versions()",
    "*/libtorchcodec_core*.so",
)
LMCACHE = Package("lmcache", "import torch, lmcache.c_ops", "*/lmcache/c_ops*.so")
DLPACK = Package(
    "torch-c-dlpack-ext",
    "import torch; torch.cuda.is_available = lambda: True; import torch_c_dlpack_ext",
    "*/libtorch_c_dlpack_addon_*-cuda.so",
)
KITCHEN = Package(
    "comfy-kitchen",
    "import comfy_kitchen.backends.cuda as cuda; assert cuda._C, cuda._EXT_ERROR",
    "*/comfy_kitchen/backends/cuda/_C*.so",
)
FAIRSEQ = Package(
    "fairseq2n",
    "import fairseq2n, fairseq2n.bindings",
    "*/libfairseq2n.so*",
    refusal="requires libsndfile",
)

ONNXRUNTIME = Package(
    "onnxruntime-gpu",
    "import ctypes, os, onnxruntime\n"
    "provider = onnxruntime.__path__[0] + '/capi/libonnxruntime_providers_%s.so'\n"
    "ctypes.CDLL(provider % 'shared', os.RTLD_GLOBAL)\n"
    "from onnxruntime.datasets import get_example\n"
    "onnxruntime.InferenceSession(get_example('sigmoid.onnx'), providers=['CUDAExecutionProvider'],"
    " enable_fallback=0)",
    "*/libonnxruntime_providers_cuda.so",
)
FAISS = Package(
    "faiss-gpu-cu12",
    "import faiss; faiss.StandardGpuResources",
    "*/libfaiss*.so",
    refusal="No package metadata was found for nvidia-.*",
)
WARP = Package("warp-lang", "import warp; warp.init()", "*/warp/bin/warp.so")
CATBOOST = Package(
    "catboost", "import catboost.utils; catboost.utils.get_gpu_device_count()", "*/_catboost.so"
)
RMM = Package("rmm-cu12", "import rmm; rmm.DeviceBuffer", "*/librmm.so", ("librmm-cu12",))
OPENMM = Package(
    "openmm-cuda-12",
    "from openmm import Platform\n"
    "print(*(each for each in Platform.getPluginLoadFailures() if 'OpenMMCUDA.so: lib' in each))\n"
    "Platform.getPlatformByName('CUDA')",
    "*/libOpenMMCUDA.so",
    ("openmm",),
)
SPCONV = Package("spconv-cu126", "import spconv.pytorch", "*/spconv/core_cc*.so")
CUFINUFFT = Package(
    "cufinufft", "import cufinufft", "*/libcufinufft.so", refusal="Could not find cufinufft library"
)
MOONCAKE = Package(
    "mooncake-transfer-engine", "from mooncake.engine import TransferEngine", "*/mooncake/engine.so"
)
LIGHTNING = Package(
    "pennylane-lightning-gpu",
    "import pennylane_lightning.lightning_gpu_ops",
    "*/lightning_gpu_ops*.so",
)
# Its import aborts where there is no GPU, so the extension is only opened. Nothing precedes that.
KEDM = Package(
    "kedm-cuda12x",
    "import ctypes, glob, importlib.util\n"
    "(folder,) = importlib.util.find_spec('kedm').submodule_search_locations\n"
    "ctypes.CDLL(*glob.glob(folder + '/_kedm*.so'))",
    "*/kedm/_kedm*.so",
)
IMAGE_CODEC = Package(
    "nvidia-nvimgcodec-cu12", "from nvidia import nvimgcodec", "*/libnvimgcodec.so*"
)
IMPLICIT = Package(
    "implicit", "import implicit.gpu; import implicit.gpu._cuda", "*/implicit/gpu/_cuda*.so"
)

BARE_VLLM = ("packaging regex psutil", "!vllm==0.22.0")
ORT_122 = "onnxruntime-gpu[cuda,cudnn]==1.22.0"
FAISS_114 = "faiss-gpu-cu12==1.14.1.post1"
OPENMM_86 = "openmm==8.6.1 openmm-cuda-12==8.6.1"
MOONCAKE_03 = f"mooncake-transfer-engine==0.3.14 {cu12('cuda-runtime')}"
LIGHTNING_045 = "pennylane-lightning-gpu==0.45.0"
BNB_049 = "bitsandbytes==0.49.2"

CASES = [
    TORCH.case("2.9", TORCH_29),
    TORCH.case("2.16", TORCH_216),
    TORCH.case("2.11-over-2.8", TORCH_28, TORCH_211),
    TORCH.case("2.12-nccl-overwritten", TORCH_212, "nvidia-nccl-cu12==2.29.3"),
    TORCH.case("2.10-no-cusparselt", TORCH_210, "-nvidia-cusparselt-cu12"),
    TORCH.case("2.11-leftovers-removed", TORCH_28, TORCH_211, "-nvidia-cudnn-cu12"),
    VISION.case("0.23-torch2.8", TORCH_28, "torchvision==0.23.0"),
    VISION.case("0.25-torch2.10", TORCH_210, "torchvision==0.25.0"),
    VISION.case("0.27-torch2.12", TORCH_212, "torchvision==0.27.0"),
    VISION.case("0.24.0-torch2.9.1", TORCH_29, "pillow", "!torchvision==0.24.0"),
    VISION.case("0.29-torch2.16", TORCH_216, "pillow", "!torchvision==0.29.2"),
    VISION.case("0.24-torch2.10", TORCH_210, "pillow", "!torchvision==0.24.1"),
    VISION.case("0.25-torch2.8", TORCH_28, "pillow", "!torchvision==0.25.0"),
    VISION.case("0.20-torch2.8", TORCH_28, "pillow", "!torchvision==0.20.1"),
    VISION.case("0.26-torch2.10", TORCH_210, "pillow", "!torchvision==0.26.0"),
    VISION.case("0.25-torch-upgraded", TORCH_210, "torchvision==0.25.0", TORCH_211),
    AUDIO.case("2.8-torch2.8", TORCH_28, "torchaudio==2.8.0"),
    AUDIO.case("2.11-torch2.12", TORCH_212, "torchaudio==2.11.0"),
    AUDIO.case("2.11-torch2.8", TORCH_28, "torchaudio==2.11.0"),
    AUDIO.case("2.11-torch2.16", TORCH_216, "torchaudio==2.11.0"),
    AUDIO.case("2.8-torch2.9", TORCH_29, "!torchaudio==2.8.0"),
    AUDIO.case("2.9-torch2.9", TORCH_29, "torchaudio==2.9.1"),
    AUDIO.case("2.10-torch2.10", TORCH_210, "torchaudio==2.10.0"),
    XFORMERS.case("0.0.32-torch2.8", TORCH_28, "xformers==0.0.32.post2"),
    XFORMERS.case("0.0.32-torch2.10", TORCH_210, "!xformers==0.0.32.post2"),
    XFORMERS.case("0.0.32-torch2.11", TORCH_211, "!xformers==0.0.32.post2"),
    BITSANDBYTES.case("0.49-torch2.9", TORCH_29, BNB_049),
    BITSANDBYTES.case("0.49-torch2.11", TORCH_211, BNB_049),
    BITSANDBYTES.case("0.49-torch2.11-over-2.8", TORCH_28, TORCH_211, BNB_049),
    BITSANDBYTES.case("0.46-torch2.16", TORCH_216, "bitsandbytes==0.46.1"),
    TORCHAO.case("0.13-torch2.8", TORCH_28, "torchao==0.13.0"),
    SGL.case("torch2.9", TORCH_29, "!sgl-kernel==0.3.21"),
    SGL.case("torch2.8", TORCH_28, "!sgl-kernel==0.3.21"),
    SGL.case("torch2.11", TORCH_211, "!sgl-kernel==0.3.21"),
    SGL.case("torch2.9-no-numa", TORCH_29, "!sgl-kernel==0.3.21", hide=("libnuma.*",)),
    VLLM.case("0.22-torch2.11", TORCH_211, *BARE_VLLM),
    VLLM.case("0.22-torch2.10", TORCH_210, *BARE_VLLM),
    VLLM.case("0.22-torch2.9-cuda13-added", TORCH_29, cu13("cuda-runtime"), *BARE_VLLM),
    VLLM.case("0.22-torch2.16", TORCH_216, *BARE_VLLM),
    AWQ.case("torch2.10", TORCH_210, "autoawq-kernels==0.0.9"),
    AWQ.case("torch2.8", TORCH_28, "autoawq-kernels==0.0.9"),
    AWQ.case("torch2.12", TORCH_212, "autoawq-kernels==0.0.9"),
    CODEC.case("1.0-torch2.16", TORCH_216, "torchcodec==1.0.0"),
    CODEC.case("1.0-torch2.12", TORCH_212, "torchcodec==1.0.0"),
    CODEC.case("1.0-torch2.10", TORCH_210, "torchcodec==1.0.0"),
    CODEC.case("1.0-torch2.11", TORCH_211, "torchcodec==1.0.0"),
    CODEC.case("1.0-torch2.12-no-ffmpeg", TORCH_212, "torchcodec==1.0.0", hide=("libav*",)),
    LMCACHE.case("0.3.9-torch2.8", TORCH_28, "!lmcache==0.3.9"),
    LMCACHE.case("0.3.9-torch2.10", TORCH_210, "!lmcache==0.3.9"),
    LMCACHE.case("0.3.9-torch2.12", TORCH_212, "!lmcache==0.3.9"),
    DLPACK.case("torch2.8", TORCH_28, "packaging torch-c-dlpack-ext==0.1.5"),
    DLPACK.case("torch2.9", TORCH_29, "packaging torch-c-dlpack-ext==0.1.5"),
    KITCHEN.case("torch2.11", TORCH_211, "packaging comfy-kitchen==0.2.44"),
    KITCHEN.case("torch2.16", TORCH_216, "packaging comfy-kitchen==0.2.44"),
    FAIRSEQ.case("torch2.9", TORCH_29, "fairseq2n==0.8.1"),
    FAIRSEQ.case("torch2.9-no-sndfile", TORCH_29, "fairseq2n==0.8.1", hide=("libsndfile.*",)),
    FAIRSEQ.case("torch-upgraded", TORCH_29, "fairseq2n==0.8.1", TORCH_210),
    SPCONV.case("torch2.8", TORCH_28, "spconv-cu126==2.3.8"),
    SPCONV.case("torch2.12", TORCH_212, "spconv-cu126==2.3.8"),
    ONNXRUNTIME.case("1.22-on-path", ORT_122, on_path=True),
    ONNXRUNTIME.case("1.22-off-path", ORT_122),
    ONNXRUNTIME.case(
        "1.22-cuda13",
        f"onnxruntime-gpu==1.22.0 {cu13('cublas cuda-runtime cufft curand cudnn-cu13')}",
        on_path=True,
    ),
    FAISS.case("alone", FAISS_114),
    FAISS.case("beside-torch2.11", TORCH_211, FAISS_114),
    FAISS.case("h100", FAISS_114, gpu="H100"),
    FAISS.case("no-deps", f"{NUMPY} packaging", f"!{FAISS_114}"),
    FAISS.case("no-cublas", FAISS_114, "-nvidia-cublas-cu12"),
    WARP.case("alone", "warp-lang==1.20.1"),
    WARP.case("beside-torch2.8", TORCH_28, "warp-lang==1.20.1"),
    CATBOOST.case("alone", "catboost==1.2.10"),
    CATBOOST.case("h100", "catboost==1.2.10", gpu="H100"),
    CUDA_BINDINGS.case("12", f"cuda-bindings==12.9.4 {cu12('cuda-nvrtc')}"),
    CUDA_BINDINGS.case("13", f"cuda-bindings==13.5.1 {cu13('cuda-nvrtc')}"),
    RMM.case("with-nvrtc", f"rmm-cu12==26.10.0 cuda-bindings==12.9.4 {cu12('cuda-nvrtc')}"),
    RMM.case("beside-torch2.10", TORCH_210, "rmm-cu12==26.10.0"),
    RMM.case("no-librmm", "rmm-cu12==26.10.0 cuda-bindings==12.9.4", "-librmm-cu12"),
    RMM.case("older-librmm", "rmm-cu12==26.10.0 cuda-bindings==12.9.4", "librmm-cu12==25.10.0"),
    OPENMM.case("alone", OPENMM_86),
    OPENMM.case("beside-torch2.11", TORCH_211, OPENMM_86),
    OPENMM.case("no-cufft", OPENMM_86, "-nvidia-cufft-cu12"),
    OPENMM.case("cuda13-wheels", f"{NUMPY} {cu13('cufft cuda-nvrtc')}", f"!{OPENMM_86}"),
    CUFINUFFT.case("on-path", f"cufinufft==2.5.1 {cu12('cuda-runtime cufft')}", on_path=True),
    CUFINUFFT.case("off-path", f"cufinufft==2.5.1 {cu12('cuda-runtime cufft')}"),
    CUFINUFFT.case("alone", "cufinufft==2.5.1"),
    CUFINUFFT.case("cuda13", f"cufinufft==2.5.1 {cu13('cuda-runtime cufft')}", on_path=True),
    MOONCAKE.case("on-path", MOONCAKE_03, on_path=True),
    MOONCAKE.case("no-ibverbs", MOONCAKE_03, on_path=True, hide=("libibverbs.*", "libmlx5.*")),
    MOONCAKE.case(
        "cuda13", f"mooncake-transfer-engine==0.3.14 {cu13('cuda-runtime')}", on_path=True
    ),
    MOONCAKE.case("alone", "mooncake-transfer-engine==0.3.14"),
    LIGHTNING.case("alone", LIGHTNING_045),
    LIGHTNING.case("on-path", LIGHTNING_045, on_path=True),
    LIGHTNING.case("no-custatevec", LIGHTNING_045, "-custatevec-cu12"),
    LIGHTNING.case("no-nvjitlink", LIGHTNING_045, "-nvidia-nvjitlink-cu12"),
    KEDM.case("on-path", f"kedm-cuda12x==0.10.1 {cu12('cublas')}", on_path=True),
    KEDM.case("alone", "kedm-cuda12x==0.10.1"),
    KEDM.case("cuda13", f"kedm-cuda12x==0.10.1 {cu13('cublas')}", on_path=True),
    IMAGE_CODEC.case("without-plug-ins", "nvidia-nvimgcodec-cu12==0.9.0.20"),
    IMAGE_CODEC.case("with-nvjpeg", "nvidia-nvimgcodec-cu12[nvjpeg]==0.9.0.20"),
    IMPLICIT.case(
        "cuda13",
        "implicit==0.7.3 rmm-cu13==26.4.0 " + cu13("cublas curand cuda-runtime cuda-nvrtc"),
        on_path=True,
    ),
    IMPLICIT.case(
        "cuda12",
        "implicit==0.7.3 rmm-cu12==26.10.0 " + cu12("cublas curand cuda-runtime cuda-nvrtc"),
        on_path=True,
    ),
]
