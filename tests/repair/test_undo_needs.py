"""`undo` keeps what a later install needs, and takes back the rest."""

import shutil

import pytest
from journal.scene import SITE, Scene, package, write
from repair.workshop import Workshop, toolkit_packages, write_index, write_wheel
from support import torch


def wheel(title: str, *requires: str):
    name, version = title.split("-")
    return package(name, version, {f"{name}/core.py": version}, *requires)


def installed(scene: Scene) -> str:
    return " ".join(sorted(path.stem for path in (scene.top / SITE).glob("*.dist-info")))


@pytest.fixture
def scene(tmp_path):
    """The change moves `frame` with its add-on, and adds a library and what that needs."""
    scene = Scene(tmp_path)
    old = wheel("frame-1+cpu") | wheel("addon-1", "frame==1")
    write(scene.top, old | wheel("user-1", "blas", 'link; extra == "gpu"'))
    new = (
        wheel("frame-2") | wheel("addon-2", "frame==2") | wheel("blas-1", "link") | wheel("link-1")
    )
    scene.apply(new, remove=old)
    return scene


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        ("other", "addon-1 app-1 frame-1+cpu user-1"),
        ("frame>=1", "addon-1 app-1 frame-1+cpu user-1"),
        ("frame>=2", "addon-2 app-1 frame-2 user-1"),
        ("blas", "addon-1 app-1 blas-1 frame-1+cpu link-1 user-1"),
        ("user", "addon-1 app-1 blas-1 frame-1+cpu link-1 user-1"),
        ('link; extra == "cuda"', "addon-1 app-1 frame-1+cpu link-1 user-1"),
    ],
)
def test_what_stays(scene, requirement, expected):
    write(scene.top, wheel("app-1", requirement))  # its time is long ago, as in some images
    result = scene.undo()
    assert (result.status, installed(scene)) == (0, expected)
    assert ("because app needs them" in result.out) == (
        expected != "addon-1 app-1 frame-1+cpu user-1"
    )


def test_a_copy_with_new_times_has_no_later_installs(scene):
    copy = Scene(scene.scratch / "elsewhere")
    shutil.copytree(scene.top, copy.top, copy_function=shutil.copy)
    assert copy.undo().status == 0
    assert installed(copy) == "addon-1 frame-1+cpu user-1"


def test_a_torch_that_took_the_wheels_of_a_fix_goes_on_loading(tmp_path):
    (index := tmp_path / "index").mkdir()
    write_index(index)
    needs = (*toolkit_packages(12), "nvidia-cudnn-cu12")
    write_wheel(index, "torch", "2.6.0", torch.wheel(12, "2.6.0+cu124"), *needs)
    shop = Workshop(tmp_path, index, "uv")
    shop.install("onnxruntime-gpu==1.22.0")
    assert shop.fix("--prefer=keep").status == 0
    shop.uv("install", "torch==2.6.0")
    assert "because torch needs them" in shop.undo().out
    assert shop.evaluate(
        f"import ctypes; ctypes.CDLL('{shop.site}/torch/lib/libtorch_cuda.so')", "1"
    )
    assert not any(shop.site.glob("ongpu-*"))


def test_a_framework_that_stays_keeps_its_hook_and_its_libraries(tmp_path):
    (index := tmp_path / "index").mkdir()
    write_index(index)
    write_wheel(index, "app", "1.0", {"app.py": ""}, "onnxruntime-gpu")
    shop = Workshop(tmp_path, index, "uv")
    shop.install("onnxruntime==1.22.0")
    assert shop.fix().status == 0
    shop.uv("install", "app")
    result = shop.undo()
    assert (result.status, "because app needs them" in result.out) == (0, True)
    assert shop.ongpu("check", "--json").verdict == "gpu"
