"""Runs one framework's probe in the target's interpreter, which may be as old as Python 3.6.

Usage: harness.py FRAMEWORK GPU PROVIDER [STATEMENT...]
The statements come first, as in the user's program. answer.h describes what goes to the channel.
"""

import importlib
import json
import os
import sys
import traceback
from typing import Any, Dict, Iterable, List, NamedTuple

WINDOWS = os.name == "nt"
FOLDER = os.path.dirname(os.path.abspath(__file__))


class Operand(NamedTuple):
    shape: List[int]
    values: List[float]

    def array(self) -> Any:
        import numpy

        return numpy.array(self.values, "float32").reshape(self.shape)


def answer(kind: str, text: str) -> None:
    line = kind + " " + text.replace("\n", " ") + "\n"
    with open(os.environ["ONGPU_ANSWER"] if WINDOWS else 3, "ab", closefd=WINDOWS) as channel:
        channel.write(line.encode("utf-8", "surrogateescape"))


def mapped_dlls() -> Iterable[str]:
    import ctypes

    kernel = ctypes.CDLL("kernel32")
    modules, size = (ctypes.c_void_p * 4096)(), ctypes.c_uint()
    kernel.K32EnumProcessModules(
        ctypes.c_void_p(-1), modules, ctypes.sizeof(modules), ctypes.byref(size)
    )
    path = ctypes.create_unicode_buffer(32768)
    for module in filter(None, modules):
        if kernel.GetModuleFileNameW(ctypes.c_void_p(module), path, len(path)):
            yield path.value


def mapped_libraries() -> Iterable[str]:
    with open("/proc/self/maps", encoding="utf-8", errors="surrogateescape") as maps:
        return {line[line.index("/") : -1] for line in maps if "/" in line and ".so" in line}


def report_mapped() -> None:
    for path in sorted(mapped_dlls() if WINDOWS else mapped_libraries()):
        answer("mapped", path)


def leave(status: int) -> None:
    """Skips the frameworks' teardown, which is slow and proves nothing."""
    report_mapped()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


class Job:
    def __init__(self, gpu: int, provider: str) -> None:
        self.gpu = gpu
        self.provider = provider
        self.folder = FOLDER

    def begin(self, task: str) -> List[Operand]:
        report_mapped()
        answer("task", task)
        with open(os.path.join(FOLDER, "tasks.json")) as file:
            operands = [Operand(**entry) for entry in json.load(file).get(task, [])]
        if task == "product":
            return [Operand(matrix.shape[2:], matrix.values) for matrix in operands]
        return operands

    def deliver(self, values: Iterable[float], kind: str = "values") -> None:
        answer(kind, " ".join(repr(float(value)) for value in values))

    def require_gpu(self, on_gpu: bool, place: object) -> None:
        """`place` is the framework's own word for where the work went."""
        if not on_gpu:
            answer("fallback", str(place))
            leave(1)


def main() -> None:
    framework, gpu, provider = sys.argv[1:4]
    sys.path.insert(0, FOLDER)  # PYTHONSAFEPATH leaves it out
    try:
        scope: Dict[str, Any] = {}
        for statement in sys.argv[4:]:
            exec(statement, scope)  # noqa: S102 - ongpu's own imports
        if framework != "-":
            importlib.import_module("probe_" + framework).work(Job(int(gpu), provider))
    except Exception as error:  # noqa: BLE001 - whatever it is, it is the answer
        traceback.print_exc()
        answer("error", type(error).__name__ + ": " + str(error))
        leave(1)
    leave(0)


if __name__ == "__main__":
    main()
