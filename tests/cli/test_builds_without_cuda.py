"""The recipes of Paddle, XGBoost, LightGBM and llama-cpp-python, whose builds may have no CUDA."""

import pytest
from support import nvidia
from support.add_ons import kernels
from support.elf import Elf
from support.environment import Environment
from support.host import SYSTEM_LIBRARIES
from support.tree import below

HEALTHY = (0, "gpu", [])
CPU_ONLY = (0, "cpu-only", ["cpu-only-package"])
LIBRARIES = {
    "xgboost": "xgboost/lib/libxgboost.so",
    "lightgbm": "lightgbm/lib/lib_lightgbm.so",
    "llama-cpp-python": "llama_cpp/lib/libllama.so",
}


def install(host, name, library):
    path = LIBRARIES[name]
    environment = Environment(host)
    environment.pip_install(name, "1.0", {f"{path.split('/')[0]}/__init__.py": "", path: library})
    return environment


@pytest.mark.parametrize(
    ("name", "command"),
    [("xgboost", "xgboost>="), ("lightgbm", "USE_CUDA=ON"), ("llama-cpp-python", "GGML_CUDA=on")],
)
def test_a_library_without_kernels_is_told_how_to_get_them(host, name, command):
    result = install(host, name, Elf().to_bytes()).check()
    assert result.outcome == CPU_ONLY
    assert command in result.faults[0]["commands"][0]


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_cuda_build_is_judged(host, name):
    assert install(host, name, kernels("sm_75")).check().outcome == HEALTHY
    assert install(host, name, kernels("sm_90")).check().outcome == (
        1,
        "fails",
        ["arch-unsupported"],
    )


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_library_that_is_gone(host, name):
    environment = install(host, name, "")
    host.path(f"{environment.site}/{LIBRARIES[name]}").unlink()
    assert environment.check().outcome == (1, "fails", ["package-conflict"])


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("xgboost", "cpu-fallback"), ("lightgbm", "fails"), ("llama-cpp-python", "cpu-fallback")],
)
def test_without_a_driver(image, name, verdict):
    image.boot()
    assert install(image, name, kernels()).check().outcome == (1, verdict, ["driver-missing"])


def test_a_vulkan_build_of_llama_cpp_is_not_judged(host):
    host.add(SYSTEM_LIBRARIES, {"libvulkan.so.1": Elf(soname="libvulkan.so.1").to_bytes()})
    result = install(host, "llama-cpp-python", Elf(needed=["libvulkan.so.1"]).to_bytes()).check()
    assert result.outcome == (0, "unknown", ["loader-unsupported"])
    assert result.faults[0]["subjects"] == ["Vulkan"]


def paddle(host, name, cuda, wheels="OFF"):
    facts = (
        f"cuda_version = '{cuda}'\ncudnn_version = '9.1'\nwith_pip_cuda_libraries = '{wheels}'\n"
    )
    files = {"__init__.py": "", "version/__init__.py": facts, "base/libpaddle.so": kernels()}
    environment = Environment(host)
    environment.pip_install(name, "3.1.0", below("paddle", files))
    return environment


def test_paddles_cpu_build(host):
    result = paddle(host, "paddlepaddle", "False").check()
    assert result.outcome == CPU_ONLY
    assert "paddlepaddle-gpu" in result.faults[0]["commands"][0]


def test_paddle_opens_nvidias_wheels(host):
    environment = paddle(host, "paddlepaddle-gpu", "12.6", wheels="ON")
    assert environment.check().outcome == (1, "fails", ["library-missing"])
    environment.install_toolkit_wheels()
    environment.install_cudnn_wheel()
    assert environment.check().outcome == HEALTHY


def test_an_older_paddle_asks_for_names_without_a_version(host):
    environment = paddle(host, "paddlepaddle-gpu", "12.0")
    host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12) | nvidia.cudnn())
    for name in ("libcublas.so", "libcudnn.so"):
        host.path(f"{SYSTEM_LIBRARIES}/{name}").unlink(missing_ok=True)
    result = environment.check()
    assert [fault["subjects"] for fault in result.faults] == [["libcublas.so"], ["libcudnn.so"]]
    for name, major in (("libcublas.so", 12), ("libcudnn.so", 9)):
        host.path(f"{SYSTEM_LIBRARIES}/{name}").symlink_to(f"{name}.{major}")
    assert environment.check().outcome == HEALTHY
