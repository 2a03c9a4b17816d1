"""Where there is a GPU, a repair's proof uses it."""

import shutil

import pytest
from stand_in_gpu import Machine
from support.ongpu import Result, run_command


@pytest.fixture
def machine(tmp_path):
    """ONNX Runtime misses the cuBLAS and cuDNN of the wheels beside it."""
    machine = Machine(tmp_path)
    machine.add_onnxruntime("cuda")
    machine.add_wheels()
    shutil.rmtree(machine.system)
    return machine


def fix(machine: Machine) -> Result:
    command = [*machine.command()[:-1], "fix", "--yes", "--json", machine.env]
    return run_command(command, machine.variables())


def test_the_work_on_the_gpu_is_proved(machine):
    result = fix(machine)
    assert result.status == 0, result.out
    assert result.json["proof"] == [{"framework": "onnxruntime", "proved": "gpu", "detail": None}]


def test_a_repair_that_costs_the_gpu_is_rolled_back(machine):
    """Its own code loads the libraries, unseen, and its sessions fail where they are loaded early."""
    module = machine.site / "onnxruntime/__init__.py"
    start = (
        "import ctypes, glob\n"
        "early = 'libcublas' in open('/proc/self/maps').read()\n"
        f"for name in ('cublas.so.12', 'cudnn.so.8'):\n"
        f"    ctypes.CDLL(glob.glob({str(machine.site)!r} + '/nvidia/*/lib/lib' + name)[0])\n"
    )
    module.write_text(f"{start}{module.read_text()}\nif early: del InferenceSession\n")
    result = fix(machine)
    assert "on the GPU worked before" in result.finding("repair-impossible")["message"]
    assert not list(machine.site.glob("ongpu-*"))
