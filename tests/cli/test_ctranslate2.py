"""CTranslate2's recipe, on stand-ins for its wheel."""

import pytest
from support import nvidia, torch
from support.elf import Elf
from support.elf_data import fatbin, with_sections
from support.environment import EXTENSION, Environment
from support.host import SYSTEM_LIBRARIES

CORE = "libctranslate2-0123abcd.so.4"
HEALTHY = (0, "gpu", [])


def install(host, cublas="libcublas.so.12", front=None, kernels=True, linked=(), version="4.4.0"):
    """`front` is the release of the cuDNN front library that the wheel carries."""
    bundled = [f"libcudnn-0123abcd.so.{front}"] if front else []
    sections = {".rodata": f"text\0{cublas}\0".encode()}
    sections |= {".nv_fatbin": fatbin("sm_70 sm_75 sm_80 compute_80")} if kernels else {}
    core = Elf(soname=CORE, needed=[*bundled, *linked]).to_bytes()
    extension = Elf(needed=[CORE], rpath="$ORIGIN/../ctranslate2.libs")
    files = {
        "ctranslate2/__init__.py": "",
        f"ctranslate2/_ext.{EXTENSION}": extension.to_bytes(),
        f"ctranslate2.libs/{CORE}": with_sections(core, sections),
        **{f"ctranslate2.libs/{name}": Elf(soname=name).to_bytes() for name in bundled},
    }
    environment = Environment(host)
    environment.pip_install("ctranslate2", version, files)
    return environment


def test_cublas_is_all_that_a_recent_wheel_needs(host):
    environment = install(host)
    assert environment.check().outcome == (1, "fails", ["library-missing"])
    host.add(SYSTEM_LIBRARIES, nvidia.component(12, "cublas"))
    assert environment.check().outcome == HEALTHY


def test_nvidias_wheels_are_not_found_unaided(host):
    environment = install(host)
    folders = environment.install_toolkit_wheels()
    assert environment.check().outcome == (1, "fails", ["library-not-on-path"])
    assert environment.check(LD_LIBRARY_PATH=":".join(folders)).outcome == HEALTHY


def test_the_file_says_which_cuda_it_needs(host):
    host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    result = install(host, "libcublas.so.11").check()
    assert result.outcome == (1, "fails", ["cuda-major-mismatch"])
    assert "ctranslate2>=4.6.3" in result.faults[0]["commands"][-1]


def test_a_build_that_links_cublas(host):
    host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    assert install(host, "", linked=["libcublas.so.12"]).check().outcome == HEALTHY


def test_a_build_that_names_no_cublas_is_unknown(host):
    assert install(host, "").check().verdict == "unknown"


def test_a_build_without_kernels(host):
    assert install(host, kernels=False).check().outcome == (0, "cpu-only", ["cpu-only-package"])


def test_no_driver_is_a_failure(image):
    image.boot()
    image.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    assert install(image).check().outcome == (1, "fails", ["driver-missing"])


@pytest.mark.parametrize(("front", "installed"), [("8.9.7", "8.9.2"), ("9.1.0", "9.10.2")])
def test_the_bundled_front_takes_the_parts_of_any_release(host, front, installed):
    host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12) | nvidia.cudnn(installed))
    result = install(host, front=front).check()
    assert result.outcome == HEALTHY
    assert result.library(f"libcudnn.so.{front[0]}")["version"] == front


def test_absent_cudnn_is_certain_to_matter_only_to_speech_models(host):
    host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    environment = install(host, front="8.9.7")
    assert environment.check().outcome == (0, "unknown", ["library-missing"])
    environment.pip_install("faster-whisper", "1.0.3", {})
    result = environment.check()
    assert result.outcome == (1, "fails", ["library-missing"])
    assert "libcudnn_ops_infer.so.8" in result.faults[0]["subjects"]


@pytest.mark.parametrize(
    ("imported", "lent"), [("converters, models, specs", True), ("models", False)]
)
def test_a_release_that_imports_torch_gets_its_cublas(host, imported, lent):
    environment = install(host)
    environment.install_toolkit_wheels()
    environment.install_cudnn_wheel()
    environment.pip_install("torch", "2.8.0", torch.wheel(12, "2.8.0"))
    code = {
        "__init__.py": f"from ctranslate2 import {imported}\n",
        "specs/model_spec.py": "try:\n    import torch\nexcept ImportError:\n    pass\n",
    }
    host.add(f"{environment.site}/ctranslate2", code)
    outcome = environment.check("--framework", "ctranslate2").outcome
    assert outcome == (HEALTHY if lent else (1, "fails", ["library-not-on-path"]))


@pytest.mark.parametrize(
    ("version", "gpu", "codes"),
    [("4.5.0", "RTX 5080", ["arch-unsupported"]), ("4.7.0", "RTX 5080", []), ("4.5.0", "H100", [])],
)
def test_int8_on_an_rtx_50_is_a_warning(image, version, gpu, codes):
    image.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    result = install(image, version=version).check("--gpu", gpu, "--driver", "580")
    assert result.outcome == (0, "gpu", codes)
