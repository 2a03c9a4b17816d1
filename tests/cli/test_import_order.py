"""Another framework, imported first, lends its libraries."""

import pytest
from support import nvidia
from support.elf import Elf
from support.environment import EXTENSION
from support.tree import below


@pytest.fixture
def with_torch(bare):
    rpath = ":".join([*bare.install_toolkit_wheels(), bare.install_cudnn_wheel()])
    linked = [name for part in nvidia.COMPONENTS for name in nvidia.toolkit_sonames(12, part)]
    files = {
        "__init__.py": "",
        "version.py": "__version__ = '2.5.1'\ncuda = '12.4'\n",
        f"_C.{EXTENSION}": Elf().to_bytes(),
        "lib/libtorch_global_deps.so": Elf(
            needed=[*linked, "libcudnn.so.9"], rpath=rpath
        ).to_bytes(),
    }
    bare.pip_install("torch", "2.5.1", below("torch", files))
    return bare


def test_the_import_is_listed_as_a_cure(with_torch):
    result = with_torch.check()
    assert (result.status, result.codes) == (1, ["library-not-on-path"])
    assert result.faults[0]["unless"] == ["onnxruntime.preload_dlls()", "import torch"]


def test_the_import_can_be_assumed(with_torch):
    result = with_torch.check("--framework", "onnxruntime", "--import-first", "torch")
    assert result.outcome == (0, "gpu", [])


def test_what_is_not_installed_cannot_be_imported(bare):
    assert bare.check("--import-first", "torch").status == 2


def test_a_fault_of_the_machine_is_one_finding_for_both(with_torch):
    finding = with_torch.check(CUDA_VISIBLE_DEVICES="").finding("gpu-not-exposed")
    assert finding["frameworks"] == ["onnxruntime", "torch"]
