"""Python 3.14 and 3.15: the endings of their modules, and PEP 829's .start files."""

import pytest
from support import environment, onnxruntime
from support.environment import Environment

LOADS = "import ctypes; ctypes.CDLL('/somewhere/libcudnn.so.9')\n"


def without_cuda(host, monkeypatch, python: str, ending: str = "so") -> Environment:
    monkeypatch.setattr(environment, "PYTHON", f"python{python}")
    made = Environment(host, kind="system")
    files = onnxruntime.gpu_wheel(12, 9)
    files = {path.replace(environment.EXTENSION, ending): file for path, file in files.items()}
    made.pip_install("onnxruntime-gpu", "1.22.0", files)
    return made


@pytest.mark.parametrize(
    ("python", "ending", "imports"),
    [
        ("3.14", "cpython-314-x86_64-linux-gnu.so", True),
        ("3.14", "abi3t.so", False),
        ("3.14", "abi3-x86_64-linux-gnu.so", False),
        ("3.14t", "abi3.so", True),
        ("3.15", "cpython-314-x86_64-linux-gnu.so", False),
        ("3.15", "abi3-x86_64-linux-gnu.so", True),
        ("3.15", "abi3t.so", True),
        ("3.15t", "abi3t-x86_64-linux-gnu.so", True),
        ("3.15t", "abi3.so", False),
    ],
)
def test_endings(host, monkeypatch, python, ending, imports):
    result = without_cuda(host, monkeypatch, python, ending).check()
    assert (result.verdict == "cpu-fallback") == imports


@pytest.mark.parametrize(
    ("python", "files", "runs"),
    [
        ("3.15", {"a.start": "# no\n tools.gpu:load\n", "tools/gpu.py": LOADS}, True),
        ("3.15", {"a.start": "tools.gpu:load\n", "tools/__init__.py": LOADS}, True),
        ("3.15", {"a.start": "gpu:load\n", "z.pth": "more\n", "more/gpu.py": LOADS}, True),
        ("3.14", {"a.start": "gpu:load\n", "gpu.py": LOADS}, False),
        ("3.15", {"a.pth": f"  {LOADS}"}, True),
        ("3.15", {"a.pth": LOADS, "a.start": ""}, False),
        ("3.14", {"a.pth": LOADS, "a.start": ""}, True),
        ("3.18", {"a.pth": LOADS}, False),
    ],
)
def test_start_up_code(host, monkeypatch, python, files, runs):
    made = without_cuda(host, monkeypatch, python)
    host.add(made.site, files)
    assert made.check().verdict == ("unknown" if runs else "cpu-fallback")
