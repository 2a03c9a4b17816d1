"""A project with a Python program, in an environment of stand-ins."""

import json

from support.environment import Environment
from support.ongpu import Result

SESSION = 'ort.InferenceSession("m.onnx", providers=["CUDAExecutionProvider"])\n'


class Project:
    def __init__(self, environment: Environment) -> None:
        self.environment, self.host = environment, environment.host

    def write(self, **files: str | bytes) -> None:
        """A keyword shop__model stands for shop/model.py."""
        for name, code in files.items():
            path = name.replace("__", "/").replace("/init", "/__init__")
            self.host.write(f"/app/{path}.py", code)

    def check(self, code: str | bytes, *options: str, **variables: str) -> Result:
        self.write(app=code)
        return self.check_target("/app/app.py", *options, **variables)

    def check_target(self, *words: str, **variables: str) -> Result:
        return self.host.check(*words, "--python", self.environment.prefix, **variables)


def notebook(*cells: str, kernel: str = "python3") -> str:
    """After a cell of text."""
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    text = {"cell_type": "markdown", "source": "import nothing"}
    return json.dumps({"cells": [text, *code], "metadata": {"kernelspec": {"name": kernel}}})


def program(result: Result) -> dict:
    return result.json["targets"][0]["program"]


def summary(result: Result) -> tuple[int, str, list[str]]:
    """The status, the program's verdict, and each fault as CODE:LINE."""
    places = [f"{fault['code']}:{fault.get('line')}" for fault in result.faults]
    return result.status, program(result)["verdict"], places


def chain(finding: dict) -> list[str]:
    return [f"{hop['file']}:{hop['line']} {hop['name']}" for hop in finding["chain"]]
