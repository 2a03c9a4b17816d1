"""The frameworks' wheels for Windows, checked from Linux with a folder as drive C:."""

import pytest
from support import windows
from support.elf_data import fatbin
from support.ongpu import run
from support.pe import X86, Pe
from support.tree import Tree, below
from support.windows import CLASSIC_ORDINALS, EXTENSION, OTHER_ORDINALS, Python, dll, on_c

CUPYS_CUDNN = "libs/12.x/cudnn/8.8.1/bin"
BY_NAME, BY_ORDINAL = list(CLASSIC_ORDINALS), list(CLASSIC_ORDINALS.values())


@pytest.fixture
def python(tmp_path):
    return Python(Tree(tmp_path / "c"))


@pytest.fixture
def ort(python):
    python.install("onnxruntime-gpu", "1.22.0", windows.onnxruntime())
    return python


def fix_of(finding):
    return "\n".join(finding["fix"])


def test_onnxruntime_finds_its_libraries_on_path_in_any_letter_case(ort):
    toolkit = ort.add_toolkit()
    ort.drive.add("cudnn", {name.upper(): data for name, data in windows.cudnn().items()})
    result = ort.check(PATH=on_c(f"{toolkit}/bin", "CUDNN"))
    assert result.outcome == (0, "gpu", [])
    assert result.library("cudart64_12.dll")["version"] == "12.4.127"
    assert result.library("cudnn64_9.dll")["version"] == "9.10.2"


def test_the_cudnn_installers_folder_for_the_right_cuda_is_offered(ort):
    toolkit = ort.add_toolkit()
    for cuda, name in (11, "11.8"), (12, "12.9/x64"), (13, "13.0/x64"):
        ort.drive.add(f"Program Files/NVIDIA/CUDNN/v9.10/bin/{name}", windows.cudnn(cuda=cuda))
    result = ort.check(PATH=on_c(f"{toolkit}/bin"))
    assert result.outcome == (1, "cpu-fallback", ["library-not-on-path"])
    assert "v9.10/bin/12.9/x64" in " ".join(result.faults[0]["evidence"])
    assert "ongpu fix" in fix_of(result.faults[0])


def test_another_cuda_and_another_cudnn_are_named(ort):
    toolkit = ort.add_toolkit(11)
    ort.drive.add(f"{toolkit}/bin", windows.cudnn("8.9.7", 11))
    result = ort.check(PATH=on_c(f"{toolkit}/bin"))
    assert result.codes == ["cuda-major-mismatch", "library-major-mismatch"]
    assert "nvidia-cublas-cu12" in fix_of(result.faults[0])
    assert not any(word in result.out for word in ("LD_LIBRARY_PATH", "apt-get", ".so"))


def test_nvidias_wheels_serve_after_preload_dlls(ort):
    for name, data in (windows.toolkit() | windows.cudnn()).items():
        stem = next(s for s in ("cudart", "cublas", "cufft", "cudnn", "nvrtc") if s in name)
        ort.drive.write(f"{ort.site}/nvidia/{stem.replace('dart', 'da_runtime')}/bin/{name}", data)
    assert ort.check().finding("library-not-on-path")["unless"] == ["onnxruntime.preload_dlls()"]
    assert ort.check("--preload").verdict == "gpu"


def test_a_program_adds_its_own_dll_folders(ort):
    ort.drive.add("cuda", windows.toolkit() | windows.cudnn())

    def verdict(line):
        session = "ort.InferenceSession('m', providers=['CUDAExecutionProvider'])"
        code = f"import ctypes, os, sys\nif sys.platform == 'win32':\n    {line}\n"
        ort.drive.write("app.py", f"{code}import onnxruntime as ort\n{session}\n")
        result = ort.check("--python", f"/{ort.prefix}", target="app.py")
        return result.json["targets"][0]["program"]["verdict"]

    assert verdict("pass") == "cpu-fallback"
    assert verdict(r"os.environ['PATH'] = r'C:\cuda' + os.pathsep + 'C:\\x'") == "gpu"
    ort.drive.write("app.py", "import ctypes\nctypes.CDLL('cudart64_12.dll')\n")
    assert ort.check("--python", f"/{ort.prefix}", target="app.py").status == 1
    added = "import ctypes, os\nos.add_dll_directory(r'C:\\cuda')\nctypes.CDLL('cudart64_12.dll')"
    ort.drive.write("app.py", added)
    assert ort.check("--python", f"/{ort.prefix}", target="app.py").status == 0


def test_cudnn_does_not_find_the_parts_beside_it(ort):
    toolkit = ort.add_toolkit()
    ort.drive.add(f"{ort.site}/onnxruntime/capi", windows.cudnn())
    ort.drive.add(f"{ort.site}/nvidia/cudnn/bin", windows.cudnn())
    result = ort.check(PATH=on_c(f"{toolkit}/bin"))
    assert result.verdict == "fails"
    assert "cudnn_graph64_9.dll" in result.finding("library-not-on-path")["subjects"]


def test_a_renamed_dll_is_no_cure(ort):
    files = windows.toolkit() | windows.cudnn()
    files["cufft64_11.dll"] = windows.toolkit(11)["cufft64_10.dll"]
    ort.drive.add("cuda", files)
    result = ort.check(PATH=on_c("cuda"))
    assert (result.verdict, result.codes) == ("unknown", ["fake-soname-link"])


@pytest.mark.parametrize(("driver", "codes"), [("526.98", ["driver-too-old"]), ("527.41", [])])
def test_drivers_are_held_to_windows_own_numbers(ort, driver, codes):
    ort.drive.add("cuda", windows.toolkit() | windows.cudnn())
    assert ort.check("--driver", driver, PATH=on_c("cuda")).codes == codes


@pytest.mark.parametrize(
    ("runtime", "imported", "codes"),
    [
        ("14.29.30139", ["_Mtx_lock"], ["cxx-runtime-too-old"]),
        ("14.29.30139", ["_Mtx_lock", "_Mtx_init_in_situ"], []),
        ("14.42.34433", ["_Mtx_lock"], []),
        (None, ["_Mtx_lock"], ["library-missing"]),
    ],
)
def test_the_cxx_runtime(python, runtime, imported, codes):
    wheel = windows.onnxruntime(imports={"MSVCP140.dll": imported}, linker=(14, 43))
    python.install("onnxruntime-gpu", "1.22.0", wheel)
    python.drive.add("cuda", windows.toolkit() | windows.cudnn())
    system = dll("kernel32.dll") | dll("ntdll.dll")
    if runtime:
        system |= dll("msvcp140.dll", version=runtime, exports=["_Mtx_lock", "_Mtx_init_in_situ"])
    python.drive.add("Windows/System32", system)
    result = python.check(PATH=on_c("cuda"))
    assert result.codes == codes
    assert all("VCRedist" in fix_of(finding) for finding in result.faults)


@pytest.mark.parametrize(("tag", "codes"), [("310", ["library-not-on-path"]), ("37", [])])
def test_from_python_3_8_on_cupy_needs_cuda_path_and_not_only_path(tmp_path, tag, codes):
    python = Python(Tree(tmp_path), tag=tag)
    files = {name.replace("cp310", f"cp{tag}"): data for name, data in windows.cupy().items()}
    python.install("cupy-cuda12x", "13.3.0", files)
    toolkit = python.add_toolkit()
    path = on_c(f"{toolkit}/bin")
    assert [c for c in python.check(PATH=path).codes if c != "jit-files-missing"] == codes
    assert python.check(PATH=path, CUDA_PATH=on_c(toolkit)).outcome == (0, "gpu", [])


@pytest.fixture
def chainer(python):
    python.install_chainer()
    toolkit = python.add_toolkit()
    variables = {"CUDA_PATH": on_c(toolkit), "CUPY_CUDA_LIB_PATH": on_c("libs")}
    variables["PATH"] = on_c(f"{toolkit}/bin", "tools")
    return lambda: python.check("--framework", "chainer", **variables)


def test_a_cudnn_without_zlib_imports_raises_no_alarm(python, chainer):
    python.drive.add(CUPYS_CUDNN, windows.cudnn("8.9.7"))
    assert chainer().outcome == (0, "gpu", [])


@pytest.mark.parametrize("delayed", [False, True])
def test_could_not_locate_cnn_infer_means_zlibwapi(python, chainer, delayed):
    python.drive.add(CUPYS_CUDNN, windows.cudnn("8.8.1", zlib=BY_ORDINAL, delayed=delayed))
    result = chainer()
    assert result.outcome == (1, "fails", ["library-missing"])
    assert result.faults[0]["subjects"] == ["zlibwapi.dll"]
    assert "Could not locate cudnn_cnn_infer64_8.dll" in result.faults[0]["evidence"][0]
    python.drive.write(f"{python.prefix}/zlibwapi.dll", windows.zlib(CLASSIC_ORDINALS))
    assert chainer().outcome == (0, "gpu", [])


def test_zlibwapi_on_path_does_not_reach_a_cudnn_that_cupy_loads(python, chainer):
    python.drive.add(CUPYS_CUDNN, windows.cudnn("8.8.1", zlib=BY_NAME))
    python.drive.write("tools/zlibwapi.dll", windows.zlib(CLASSIC_ORDINALS))
    assert chainer().outcome == (1, "fails", ["library-not-on-path"])


@pytest.mark.parametrize(
    ("asked", "offered", "stands_in"),
    [
        (BY_NAME, OTHER_ORDINALS, True),
        (BY_ORDINAL, CLASSIC_ORDINALS, True),
        (BY_ORDINAL, OTHER_ORDINALS, False),
        (BY_NAME, {"inflate": None}, False),
    ],
)
def test_another_zlib_stands_in_only_if_its_exports_fit(python, chainer, asked, offered, stands_in):
    python.drive.add(CUPYS_CUDNN, windows.cudnn("8.8.1", zlib=asked))
    folder = "Program Files/NVIDIA Corporation/Nsight Systems 2022.4.2/host-windows-x64"
    python.drive.write(f"{folder}/zlib.dll", windows.zlib(offered))
    finding = chainer().finding("library-missing")
    assert ("can stand in" if stands_in else "cannot serve") in " ".join(finding["evidence"])
    assert ("conda-forge" in fix_of(finding)) != stands_in


@pytest.mark.parametrize(
    ("content", "outcome"),
    [
        (windows.zlib(OTHER_ORDINALS), ("unknown", ["fake-soname-link"])),
        (windows.zlib(CLASSIC_ORDINALS, machine=X86), ("fails", ["library-corrupt"])),
    ],
    ids=["renamed", "32-bit"],
)
def test_a_wrong_zlibwapi_is_named(python, chainer, content, outcome):
    python.drive.add(CUPYS_CUDNN, windows.cudnn("8.8.1", zlib=BY_ORDINAL))
    python.drive.write(f"{python.prefix}/zlibwapi.dll", content)
    result = chainer()
    assert (result.verdict, result.codes) == outcome
    assert result.faults[0]["subjects"] == ["zlibwapi.dll"]


def torch(cuda):
    files = dll(f"_C.{EXTENSION}") | {"__init__.py": "", "version.py": f"cuda = {cuda!r}\n"}
    kernels = dll("torch_cuda.dll", needed=["cudnn64_9.dll"], fatbin=fatbin("sm_75"))
    libraries = windows.toolkit() | windows.cudnn() | kernels if cuda else {}
    return below("torch", files | below("lib", libraries))


def test_torch_brings_its_dlls_and_lends_them(ort):
    ort.install("torch", "2.5.1+cu124", torch("12.4"))
    assert ort.check("--framework", "torch").outcome == (0, "gpu", [])
    assert "import torch" in ort.check().finding("library-not-on-path")["unless"]
    assert ort.check("--framework", "onnxruntime", "--preload").verdict == "gpu"


@pytest.mark.parametrize(("function", "verdict"), [("?old@c10@@YAXXZ", "gpu"), ("?new@", "fails")])
def test_an_add_on_takes_torchs_dlls_and_its_own(python, function, verdict):
    core = below("torch/lib", dll("torch_cpu.dll", exports=["?old@c10@@YAXXZ"]))
    python.install("torch", "2.5.1+cu124", torch("12.4") | core)
    module = dll(
        "ops/_C.pyd",
        needed=["helper-0123456789abcdef.dll"],
        imports={"torch_cpu.dll": [function]},
        fatbin=fatbin("sm_75"),
    )
    helper = below("ops.libs", dll("helper-0123456789abcdef.dll"))
    python.install("ops", "1.0", module | helper | {"ops/__init__.py": "from . import _C"})
    result = python.check("--framework", "ops")
    assert (result.verdict, result.codes) == (verdict, ["package-conflict"] * (verdict == "fails"))


def test_pypis_torch_is_pointed_to_pytorchs_index(python):
    python.install("torch", "2.5.1", torch(None))
    finding = python.check().finding("cpu-only-package")
    assert "torch --index-url https://download.pytorch.org/whl/cu126" in fix_of(finding)


def test_jax_is_pointed_to_wsl(python):
    python.install("jax", "0.6.2", {"jax/__init__.py": ""})
    python.install("jaxlib", "0.6.2", {"jaxlib/__init__.py": ""})
    advice = fix_of(python.check().finding("cpu-only-package"))
    assert "WSL" in advice
    assert "pip" not in advice


def test_tensorrts_bindings_insist_on_path(python):
    source = 'def find_lib(name): ...\nLIBRARIES = ["nvinfer_10.dll"]\n__version__ = "10.9.0"\n'
    module = dll(f"tensorrt.{EXTENSION}", needed=["nvinfer_10.dll"])
    python.install("tensorrt", "10.9.0", below("tensorrt", module | {"__init__.py": source}))
    libraries = dll("nvinfer_10.dll", version="10.9.0") | dll("nvinfer_builder_resource_10.dll")
    python.drive.add(python.prefix, libraries)
    assert python.check().outcome == (1, "fails", ["library-missing"])
    assert python.check(PATH=on_c(python.prefix)).outcome == (0, "gpu", [])


def test_a_native_program(python):
    program = Pe(kind="exe", needed=["cudart64_12.dll", "cudnn64_9.dll"], fatbin=fatbin("sm_75"))
    program.write(python.drive.path("app/app.exe"))
    missing = python.check(target="app/app.exe")
    assert missing.outcome == (1, "fails", ["library-missing"])
    assert "ongpu install cuda cudnn==9 --cuda 12" in fix_of(missing.faults[0]).replace("'", "")
    python.drive.add("app", windows.toolkit() | windows.cudnn())
    assert python.check(target="app/app.exe").outcome == (0, "gpu", [])


def test_advice_by_hand_is_for_windows(python):
    result = run("why", "cudnn64_9.dll", "--from", python.folder, "--json")
    assert "bin folder on PATH" in fix_of(result.finding("library-missing"))


def test_a_windows_log_about_the_driver_gets_no_linux_advice(tmp_path):
    log = 'File "C:\\Lib\\site-packages\\a.py", line 3\nRuntimeError: No CUDA GPUs are available\n'
    (tmp_path / "log").write_text(log)
    printed = run("explain", tmp_path / "log", "--no-inspect").out
    assert "Device Manager" in printed
    assert not [word for word in ("/dev", "/usr", "ld.so", "dmesg") if word in printed]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("xgboost", "xgboost/lib/xgboost.dll"),
        ("lightgbm", "lightgbm/bin/lib_lightgbm.dll"),
        ("llama-cpp-python", "llama_cpp/lib/llama.dll"),
    ],
)
def test_a_package_that_is_one_dll(python, name, path):
    def verdict(**code):
        files = {f"{path.split('/')[0]}/__init__.py": "", path: Pe("own.dll", **code).to_bytes()}
        python.install(name, "1.0", files)
        return python.check().verdict

    assert verdict() == "cpu-only"
    assert verdict(fatbin=fatbin("sm_52")) == "fails"
    assert verdict(fatbin=fatbin("sm_52"), relocatable_fatbin=fatbin("sm_52 compute_52")) == "gpu"


def test_triton_needs_the_headers_that_an_embedded_python_lacks(python):
    files = dll(f"_C/libtriton.{EXTENSION}") | {"__init__.py": ""}
    python.install("triton-windows", "3.4.0", below("triton", files))
    assert python.check().finding("jit-files-missing")["subjects"] == ["Python.h"]
    python.drive.write(f"{python.prefix}/include/Python.h")
    assert python.check().outcome == (0, "gpu", [])
