"""Folders that PyInstaller has built."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import frozen, nvidia, onnxruntime, windows
from support.elf import Elf
from support.elf_data import fatbin, with_section
from support.host import SYSTEM_LIBRARIES
from support.ongpu import run
from support.pe import Pe
from support.tree import Tree, below

LIBRARIES = nvidia.toolkit(12) | nvidia.cudnn()
HOME = "/app/_internal"
START = "__version__ = '1.22.0'\ndef preload_dlls(): return 'nvidia'\n"


def gpu_wheel():
    return onnxruntime.with_plain_names(onnxruntime.gpu_wheel()) | {
        "onnxruntime/__init__.py": START
    }


def freeze(host, files, contents="_internal", **options):
    sources, unpacked = frozen.split(files)
    program = Elf(kind="pie").to_bytes() + frozen.archive(sources, contents=contents, **options)
    host.write("/app/app", program)
    python = {frozen.LIBRARY: Elf(soname=frozen.LIBRARY).to_bytes()}
    host.add(f"/app/{contents or ''}", unpacked | python)


def in_wheels():
    parts = (below(f"nvidia/{n}/lib", nvidia.component(12, n)) for n in nvidia.COMPONENTS)
    files = {name: content for part in parts for name, content in part.items()}
    return files | below("nvidia/cudnn/lib", nvidia.cudnn())


@pytest.mark.parametrize("contents", ["_internal", "other name", None])
def test_the_launcher_searches_its_own_folder(host, contents):
    freeze(host, gpu_wheel(), contents)
    home = f"/app/{contents}" if contents else "/app"
    result = host.check("/app")
    assert result.outcome == (1, "cpu-fallback", ["library-missing"])
    assert (result.framework["name"], result.framework["version"]) == ("onnxruntime", "1.22.0")
    assert f"into {home}," in str(result.faults)
    assert "pip" not in str(result.faults)
    host.add(home, LIBRARIES)
    result = host.check("/app")
    assert result.outcome == (0, "gpu", [])
    (target,) = result.json["targets"]
    assert target["app"] == {"kind": "pyinstaller", "system": "linux", "launcher": "/app/app"}


@pytest.mark.parametrize("target", ["/app/app", HOME])
def test_the_program_or_the_inner_folder_means_the_app(host, target):
    freeze(host, gpu_wheel())
    assert host.check(target).verdict == "cpu-fallback"


def test_its_folder_comes_before_the_users_path(host):
    freeze(host, gpu_wheel())
    host.add("/cuda", LIBRARIES)
    assert host.check("/app", LD_LIBRARY_PATH="/cuda").outcome == (0, "gpu", [])
    host.write(f"{HOME}/libcufft.so.11", b"not a library")
    result = host.check("/app", LD_LIBRARY_PATH="/cuda")
    assert result.outcome == (1, "cpu-fallback", ["library-corrupt"])


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("import onnxruntime", (1, "cpu-fallback", ["library-not-on-path"])),
        ("import onnxruntime; onnxruntime.preload_dlls()", (0, "gpu", [])),
        ("open_all_below('nvidia')", (0, "unknown", ["library-not-on-path"])),
    ],
)
def test_nvidias_wheels_inside_count_only_if_its_code_opens_them(host, script, outcome):
    freeze(host, gpu_wheel() | in_wheels(), script=script)
    assert host.check("/app").outcome == outcome


@pytest.mark.parametrize("minor", range(7, 15))
def test_the_compiled_code_of_each_python_is_read(host, minor):
    installed = Path.home().glob(f".pyenv/versions/3.{minor}.*/bin/python")
    python = next(installed, None) or shutil.which(f"python3.{minor}")
    if not python or subprocess.run([python, "-V"], capture_output=True, check=False).returncode:
        pytest.skip("that Python is not installed")

    def compiler(source, name):
        # A large module of its own first, so that instructions need more than a byte.
        script = (
            "import inspect, marshal, sys; own = inspect.getsource(inspect)\n"
            "code = compile(own + sys.stdin.read(), sys.argv[1], 'exec')\n"
            "sys.stdout.buffer.write(marshal.dumps(code))"
        )
        many = "".join(f"n{i} = 'text {i}'\n" for i in range(300))
        return subprocess.check_output([python, "-c", script, name], input=(many + source).encode())

    script = "import onnxruntime; onnxruntime.preload_dlls()"
    freeze(host, gpu_wheel() | in_wheels(), script=script, compiler=compiler, minor=minor)
    result = host.check("/app")
    assert result.outcome == (0, "gpu", [])
    assert result.framework["version"] == "1.22.0"


def test_a_provider_that_was_not_collected(host):
    freeze(host, gpu_wheel() | LIBRARIES)
    host.path(f"{HOME}/{onnxruntime.CUDA_PROVIDER}").unlink()
    result = host.check("/app")
    assert result.outcome == (1, "cpu-fallback", ["library-missing"])
    assert "build the app again" in str(result.faults)


def test_the_cpu_wheel_had_overwritten_the_gpu_wheel(host):
    cpu_wheel = onnxruntime.with_plain_names(onnxruntime.cpu_wheel())
    freeze(host, cpu_wheel)
    assert host.check("/app").outcome == (0, "cpu-only", ["cpu-only-package"])
    freeze(host, gpu_wheel() | LIBRARIES | cpu_wheel)
    assert host.check("/app").outcome == (1, "cpu-fallback", ["cpu-only-package"])


def test_without_its_python_it_does_not_start(host):
    freeze(host, gpu_wheel() | LIBRARIES)
    host.path(f"{HOME}/{frozen.LIBRARY}").unlink()
    assert host.check("/app").outcome == (1, "fails", ["library-missing"])


def test_any_package_with_gpu_code_is_judged(host):
    module = nvidia.user_of(["libcudart.so.12"]).to_bytes()
    files = {
        "small/__init__.py": "from . import _kernels",
        "small/_kernels.so": with_section(module, ".nv_fatbin", fatbin("sm_75")),
    }
    freeze(host, files)
    assert host.check("/app").outcome == (1, "fails", ["library-missing"])
    host.add(HOME, nvidia.toolkit(12))
    result = host.check("/app")
    assert (result.framework["name"], result.outcome) == ("small", (0, "gpu", []))
    assert host.check("/app", "--gpu", "V100").outcome == (1, "fails", ["arch-unsupported"])


def test_what_cannot_be_judged_says_why(host):
    freeze(host, gpu_wheel(), one_file=True)
    for target in ("/app", "/app/app"):
        result = host.check(target)
        assert (result.status, "--onedir" in result.err) == (2, True)
    program = Elf(kind="pie").to_bytes()
    for archive, words in (
        (frozen.archive({}, contents="gone"), "without its folder /app/gone"),
        (frozen.archive({}, contents="../etc"), "is damaged"),
        (frozen.archive({}).replace(b"PYZ\0\0\0\0\0\0", b"PYZ\0\0\0\0\0\1"), "is damaged"),
    ):
        host.write("/app/app", program + archive)
        result = host.check("/app")
        assert (result.status, words in result.err) == (2, True), result.err


def test_why_shows_the_way_to_each_library(host):
    freeze(host, gpu_wheel() | LIBRARIES)
    host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    result = run("why", "--json", "--root", host.root, "/app", "libcudart")
    found = result.json["libraries"][0]
    assert (result.status, found["path"]) == (0, f"{HOME}/libcudart.so.12")
    assert found["shadows"] == [f"{SYSTEM_LIBRARIES}/libcudart.so.12"]
    opened = run("why", "--json", "--root", host.root, "libcudnn.so.9", "--from", "/app")
    assert opened.json["libraries"][0]["path"] == f"{HOME}/libcudnn.so.9"
    host.path(f"{HOME}/libcudnn.so.9").unlink()
    result = run("why", "--root", host.root, "/app")
    assert (result.status, "libcudnn.so.9 => not found" in result.out) == (1, True)


def test_fix_changes_nothing_and_report_describes_it(tmp_path):
    tree = Tree(tmp_path)
    freeze(tree, gpu_wheel())
    tree.write(f"{HOME}/libcudnn.so.9", b"damaged")
    before = tree.snapshot()
    hardware = ("--gpu", "T4", "--driver", "580")
    result = run("fix", "--yes", "--json", tree.path("app"), *hardware)
    assert (result.status, result.json["outcome"]) == (1, "impossible")
    assert "a PyInstaller app" in result.finding("repair-impossible")["message"]
    assert "onnxruntime" in run("report", tree.path("app"), *hardware).out
    assert tree.snapshot() == before


@pytest.fixture
def drive(tmp_path):
    return Tree(tmp_path / "c")


def check_on_windows(drive, files):
    sources, unpacked = frozen.split(files)
    archive = frozen.archive(sources, library="python310.dll")
    drive.write("app/app.exe", Pe(kind="exe").to_bytes() + archive + b"signature" * 100)
    drive.add(HOME, unpacked | windows.dll("python310.dll"))
    return run("check", "--json", "--root", drive.root, "/app", *windows.HARDWARE)


def test_on_windows_the_folder_is_the_dll_directory(drive):
    result = check_on_windows(drive, windows.onnxruntime())
    assert result.outcome == (1, "cpu-fallback", ["library-missing"])
    result = check_on_windows(drive, windows.onnxruntime() | windows.toolkit() | windows.cudnn())
    assert result.outcome == (0, "gpu", [])


def test_directml_is_named(drive):
    capi = windows.dll("onnxruntime_pybind11_state.pyd") | windows.dll("DirectML.dll")
    files = below("onnxruntime/capi", capi) | {"onnxruntime/__init__.py": ""}
    result = check_on_windows(drive, files)
    assert result.outcome == (0, "unknown", ["loader-unsupported"])
    assert result.faults[0]["subjects"] == ["DirectML"]
