"""Shipped apps that open native libraries: .NET, Node.js, Java, and llama.cpp's plug-ins."""

import io
import json
import struct
import zipfile

import pytest
from support import nvidia, onnxruntime, windows
from support.elf import AARCH64, Elf, Export
from support.elf_data import fatbin, with_section
from support.host import SYSTEM_LIBRARIES
from support.ongpu import run
from support.pe import Pe
from support.tree import Link, Tree, below

LIBRARIES = nvidia.toolkit(12) | nvidia.cudnn()
PROGRAM = Elf(kind="pie").to_bytes()
PROVIDER = "libonnxruntime_providers_cuda.so"
GPU, MISSING = (0, "gpu", []), (1, "fails", ["library-missing"])
OTHER = (0, "unknown", ["loader-unsupported"])


def runtime(core="libonnxruntime.so"):
    return {
        core: Elf(soname="libonnxruntime.so.1", runpath="$ORIGIN").to_bytes(),
        "libonnxruntime_providers_shared.so": Elf().to_bytes(),
        PROVIDER: onnxruntime.gpu_wheel()[onnxruntime.CUDA_PROVIDER],
    }


def windows_runtime():
    files = {name.rpartition("/")[2]: data for name, data in windows.onnxruntime().items()}
    return {n: data for n, data in files.items() if ".dll" in n} | windows.dll("onnxruntime.dll")


def kernels(*needed, code="sm_75", **fields):
    return with_section(Elf(needed=list(needed), **fields).to_bytes(), ".nv_fatbin", fatbin(code))


def check_drive(drive, target):
    return run("check", "--json", "--root", drive.root, target, *windows.HARDWARE)


def publish(tree, natives, listed="runtimeTargets"):
    """`natives` are the files for each runtime identifier."""
    files, assets = {}, {}
    for rid, own in natives.items():
        paths = below(f"runtimes/{rid}/native", own)
        assets |= {path: {"rid": rid, "assetType": "native"} for path in paths}
        files |= own if listed == "native" else paths
    target = ".NETCoreApp,Version=v8.0"
    manifest = {"runtimeTarget": {"name": target}, "targets": {target: {"P/1": {listed: assets}}}}
    tree.add(
        "/app", files | {"App.deps.json": json.dumps(manifest), "App.runtimeconfig.json": "{}"}
    )


@pytest.mark.parametrize("listed", ["runtimeTargets", "native"])
def test_dotnet_opens_its_natives_and_leaves_the_rest_to_the_loader(host, listed):
    publish(host, {"linux-x64": runtime(), "win-x64": windows_runtime()}, listed)
    host.write("/app/App", PROGRAM)
    assert host.check("/app").outcome == MISSING
    folder = "/app" if listed == "native" else "/app/runtimes/linux-x64/native"
    host.add(folder, LIBRARIES)
    assert host.check("/app/App").outcome == (1, "fails", ["library-not-on-path"])
    result = host.check("/app", LD_LIBRARY_PATH=folder)
    assert result.outcome == GPU
    assert result.json["targets"][0]["app"]["launcher"] == "/app/App"
    host.path(f"{folder}/{PROVIDER}").unlink()
    assert host.check("/app", LD_LIBRARY_PATH=folder).verdict == "fails"


def test_dotnet_takes_the_best_runtime_of_a_package(host):
    publish(
        host, {"linux": {"libk.so": kernels()}, "linux-x64": {"libk.so": kernels(code="sm_90")}}
    )
    assert host.check("/app").outcome == (1, "fails", ["arch-unsupported"])


def test_builds_that_the_apps_own_code_chooses_between_are_not_errors(host):
    publish(host, {})
    host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    host.write(
        "/app/runtimes/linux-x64/native/avx2/libbase.so", Elf(soname="libbase.so").to_bytes()
    )
    for folder, cudart in (("cuda11", "libcudart.so.11.0"), ("cuda12", "libcudart.so.12")):
        host.write(
            f"/app/runtimes/linux-x64/native/{folder}/libk.so", kernels(cudart, "libbase.so")
        )
    result = host.check("/app")
    assert (result.status, [f["verdict"] for f in result.json["frameworks"]]) == (
        0,
        ["unknown", "gpu"],
    )


def test_dotnet_on_windows_finds_dlls_beside_the_one_that_needs_them(tmp_path):
    drive = Tree(tmp_path)
    publish(drive, {"win-x64": windows_runtime()})
    drive.write("/app/App.exe", Pe(kind="exe").to_bytes())
    assert check_drive(drive, "/app").outcome == MISSING
    drive.add("/app", windows.toolkit() | windows.cudnn())
    assert check_drive(drive, "/app").outcome == (0, "unknown", ["library-not-on-path"])
    drive.add("/app/runtimes/win-x64/native", windows.toolkit() | windows.cudnn())
    assert check_drive(drive, "/app").outcome == GPU


def test_a_dotnet_app_that_cannot_be_judged_says_why(host):
    publish(host, {"linux-x64": {"libsqlite.so": Elf().to_bytes()}})
    result = host.check("/app")
    assert (result.status, "is a .NET app, and has no native library" in result.err) == (2, True)
    host.write("/app/App.deps.json", "{")
    result = host.check("/app")
    assert (result.status, "App.deps.json: it is not JSON" in result.err) == (2, True)


def node_package():
    binding = Elf(needed=["libonnxruntime.so.1"], runpath="$ORIGIN/").to_bytes()
    linux = runtime("libonnxruntime.so.1") | {"onnxruntime_binding.node": binding}
    directml = windows.dll("onnxruntime.dll", delay_imports={"DirectML.dll": ["DMLCreateDevice"]})
    natives = below("linux/x64", linux) | below("win32/x64", directml)
    return below("bin/napi-v6", natives) | {"package.json": '{"version": "1.22.0"}'}


@pytest.mark.parametrize(
    "place",
    [
        "onnxruntime-node",
        "@huggingface/transformers/node_modules/onnxruntime-node",
        ".pnpm/onnxruntime-node@1.22.0/node_modules/onnxruntime-node",
    ],
)
def test_onnxruntime_node(host, place):
    host.add(f"/app/node_modules/{place}", node_package())
    if place.startswith(".pnpm"):
        host.write("/app/node_modules/onnxruntime-node", Link(place))
    assert host.check("/app").outcome == MISSING
    host.add(SYSTEM_LIBRARIES, LIBRARIES)
    assert host.check("/app/node_modules").outcome == GPU
    host.path(f"/app/node_modules/{place}/bin/napi-v6/linux/x64/{PROVIDER}").unlink()
    result = host.check("/app")
    assert (result.verdict, "npm rebuild" in str(result.faults)) == ("cpu-only", True)


def test_the_rpath_of_the_node_on_the_path_counts(host):
    host.add("/app/node_modules/onnxruntime-node", node_package())
    host.write("/conda/bin/node", Elf(kind="pie", rpath="$ORIGIN/../lib").to_bytes())
    host.add("/conda/lib", LIBRARIES)
    assert host.check("/app").verdict == "fails"
    assert host.check("/app", PATH="/conda/bin").outcome == GPU


def test_onnxruntime_node_on_windows_has_directml(tmp_path):
    drive = Tree(tmp_path)
    drive.add("/app/node_modules/onnxruntime-node", node_package())
    drive.write("/Windows/System32/drivers/etc/hosts")
    result = check_drive(drive, "/app")
    assert (result.outcome, result.faults[0]["subjects"]) == (OTHER, ["DirectML"])


def jar(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in {"META-INF/MANIFEST.MF": "", "日本語.class": "", **files}.items():
            archive.writestr(name, data)
    return content.getvalue()


def onnxruntime_jar():
    for_arm = {"libonnxruntime.so": Elf(machine=AARCH64).to_bytes()}
    natives = below("linux-x64", runtime()) | below("win-x64", windows_runtime())
    return jar(below("ai/onnxruntime/native", natives | below("linux-aarch64", for_arm)))


@pytest.mark.parametrize("target", ["/app", "/app/lib/ort.jar", "/fat.jar"])
def test_a_jar_is_read_in_memory(host, target):
    host.write("/app/lib/ort.jar", onnxruntime_jar())
    host.write("/fat.jar", b"#!/bin/sh\n" + jar({"BOOT-INF/lib/ort.jar": onnxruntime_jar()}))
    assert host.check(target).outcome == MISSING
    host.add(SYSTEM_LIBRARIES, LIBRARIES)
    before = host.snapshot()
    result = host.check(target)
    assert result.outcome == GPU
    assert result.library("libcudnn.so.9")["needed_by"].endswith(
        f"ort.jar!/ai/onnxruntime/native/linux-x64/{PROVIDER}"
    )
    assert host.check(target, "--gpu", "sm_50").outcome == (1, "fails", ["arch-unsupported"])
    assert run("why", "--root", host.root, target).status == 0
    assert host.snapshot() == before


def test_a_jars_own_libraries_supply_each_other(host):
    natives = {
        "libk.so": kernels("libbase.so.1"),
        "libbase.so": Elf(soname="libbase.so.1").to_bytes(),
    }
    host.write("/k.jar", jar(below("native/linux-x86_64", natives)))
    assert host.check("/k.jar").outcome == GPU
    host.write(
        "/k.jar", jar({"libk.so": natives["libk.so"], "../libbase.so": natives["libbase.so"]})
    )
    assert host.check("/k.jar").outcome == MISSING


def test_a_jar_that_cannot_be_judged_says_why(host):
    stored = jar({"libk.so": kernels()}, zipfile.ZIP_STORED)
    size = struct.pack("<I", len(kernels()))
    for content, words in (
        (jar({}), "is a Java app, and has no native library"),
        (b"", "not a zip archive"),
        (stored[:-30], "not a zip archive"),
        (stored.replace(b"\x7fELF", b"\x7fELG"), "data are damaged"),
        (jar({"libk.so": kernels()}).replace(size, struct.pack("<I", 3 << 30)), "2.0 GB"),
    ):
        host.write("/k.jar", content)
        result = host.check("/k.jar")
        assert (result.status, words in result.err) == (2, True), result.err


def plug_in(*needed, exports=("ggml_backend_init",)):
    return kernels(*needed, exports=[Export(name) for name in exports])


@pytest.fixture
def llama(host):
    program = Elf(kind="pie", needed=["libggml.so"], rpath="$ORIGIN/../lib").to_bytes()
    library = with_section(Elf(soname="libggml.so").to_bytes(), ".rodata", b"x\0/opt/backends\0")
    host.add(
        "/llama", {"bin/llama-cli": program, "bin/llama-bench": program, "lib/libggml.so": library}
    )
    return host


@pytest.mark.parametrize("folder", ["/llama/bin", "/opt/backends"])
def test_ggml_does_without_a_back_end_that_does_not_load(llama, folder):
    assert llama.check("/llama").verdict == "cpu-only"
    llama.write(f"{folder}/libggml-cuda.so", plug_in("libcudart.so.12"))
    for target in ("/llama", "/llama/bin/llama-bench"):
        assert llama.check(target).outcome == (1, "cpu-fallback", ["library-missing"])
    llama.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    assert llama.check("/llama").outcome == GPU
    assert llama.check("/llama", CUDA_VISIBLE_DEVICES="").verdict == "cpu-fallback"


def test_a_back_end_where_ggml_does_not_look(llama):
    llama.write("/llama/lib/libggml-cuda.so", plug_in())
    assert llama.check("/llama").outcome == (1, "cpu-fallback", ["library-not-on-path"])
    assert llama.check("/llama", GGML_BACKEND_PATH="/llama/lib/libggml-cuda.so").outcome == GPU


def test_a_back_end_that_is_no_plug_in(llama):
    llama.write("/llama/bin/libggml-cuda.so", plug_in(exports=()))
    assert llama.check("/llama").outcome == (1, "cpu-fallback", ["symbol-missing"])
    rated = plug_in(exports=("ggml_backend_init", "ggml_backend_score"))
    llama.write("/llama/bin/libggml-cuda-v12.so", rated)
    assert llama.check("/llama").outcome == GPU


def test_another_back_end_is_named_and_may_take_over(llama):
    llama.write("/llama/bin/libggml-vulkan.so", Elf(needed=["libvulkan.so.1"]).to_bytes())
    result = llama.check("/llama")
    assert (result.outcome, result.faults[0]["subjects"]) == (OTHER, ["Vulkan"])
    llama.write("/llama/bin/libggml-cuda.so", plug_in("libcudart.so.12"))
    assert llama.check("/llama").verdict == "cpu-fallback"
    llama.write(f"{SYSTEM_LIBRARIES}/libvulkan.so.1", Elf().to_bytes())
    result = llama.check("/llama")
    assert result.outcome == (0, "unknown", ["library-missing"])
    assert result.finding("loader-unsupported", notes=True)["subjects"] == ["Vulkan"]


def test_llama_cpp_on_windows(tmp_path):
    drive = Tree(tmp_path)
    fields = {
        "needed": ["cudart64_12.dll"],
        "exports": ["ggml_backend_init"],
        "fatbin": fatbin("sm_75"),
    }
    drive.add("/llama", windows.dll("ggml.dll") | windows.dll("ggml-cuda.dll", **fields))
    drive.write("/llama/llama-server.exe", Pe(kind="exe", needed=["ggml.dll"]).to_bytes())
    assert check_drive(drive, "/llama").outcome == (1, "cpu-fallback", ["library-missing"])
    drive.add("/llama", windows.toolkit())
    assert check_drive(drive, "/llama").outcome == GPU
