#!/usr/bin/env python3
"""On a machine with a GPU, break a real PyTorch stack, repair it, and hold the proof to the truth.

Start it with a Python that has PyTorch and NVIDIA's CUDA 13 wheels. No registry is needed: each
scene is a mirror of links to that Python's packages, and its wheels are packed from their files.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "real"))

from harness.predict import ONGPU
from harness.sandbox import system_files
from onnxruntime_states import system_cudnn
from scene import HOST_PACKAGES, Scene, Unavailable

LOADS = "import torch; torch.backends.cudnn.version()"
CONVOLVES = f"{LOADS}; x = torch.ones(1, 1, 8, 8).cuda(); print(torch.conv2d(x, x).item())"


def pack(name: str, folder: Path) -> None:
    installed = metadata.distribution(name)
    stem = f"{name.replace('-', '_')}-{installed.version}"
    folder.mkdir()
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for file in installed.files or ():
            if file.suffix != ".pyc" and file.name not in ("INSTALLER", "REQUESTED"):
                wheel.write(file.locate(), str(file))


def older_cudnn_on_path(scene: Scene) -> None:
    scene.put_first(system_cudnn())


def truncated_library(scene: Scene) -> None:
    (link,) = scene.environment.site_packages.glob("nvidia/cu13/lib/libcufft.so.12")
    with link.open("rb") as whole:
        head = whole.read(1 << 16)
    link.unlink()
    link.write_bytes(head)
    scene.sandbox.hide(system_files("libcufft*"))
    pack("nvidia-cufft", scene.folder / "wheels")
    scene.sandbox.variables["PIP_FIND_LINKS"] = str(scene.folder / "wheels")
    scene.sandbox.variables["UV_FIND_LINKS"] = str(scene.folder / "wheels")


def tree(root: Path) -> dict:
    files = (path for path in root.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in files}


def problems_of(breaking, scene: Scene, assumed: list[str]) -> list[str]:
    scene.add_packages(HOST_PACKAGES, "*")
    scene.sandbox.variables |= {"PATH": os.environ["PATH"], "PYTHONDONTWRITEBYTECODE": "1"}
    breaking(scene)
    root, before = scene.environment.root, tree(scene.environment.root)

    def works() -> bool:
        program = LOADS if assumed else CONVOLVES
        return scene.sandbox.run([scene.environment.python, "-c", program]).returncode == 0

    def ongpu(*words: str) -> subprocess.CompletedProcess[str]:
        return scene.sandbox.run([ONGPU, *words, root, "--yes", "--json"], seconds=600)

    if works():
        raise Unavailable("this does not break torch here")
    done = ongpu("fix", "--offline", "--framework", "torch", *assumed)
    proof = {each["framework"]: each["proved"] for each in json.loads(done.stdout).get("proof", [])}
    print(f"     proof: {proof}")
    checks = {
        f"fix exits with {done.returncode}: {done.stderr[-1500:]}": done.returncode == 0,
        "torch is not proved": proof.get("torch") == ("import" if assumed else "gpu"),
        "torch does not work afterwards": works(),
        "undo leaves other files": ongpu("undo").returncode == 0 and tree(root) == before,
    }
    return [problem for problem, holds in checks.items() if not holds]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-gpu", action="store_true", help="assume one, and only import")
    assumed = ["--gpu=H100", "--driver=580.95.05"] if parser.parse_args().without_gpu else []
    right = wrong = 0
    for breaking in (older_cudnn_on_path, truncated_library):
        with tempfile.TemporaryDirectory() as folder:
            try:
                problems = problems_of(breaking, Scene(Path(folder), Path(folder)), assumed)
            except Unavailable as reason:
                print(f"skip {breaking.__name__}: {reason}")
                continue
        print(f"{'FAIL' if problems else 'ok':4} {breaking.__name__}", *problems, sep="\n     ")
        right, wrong = right + (not problems), wrong + bool(problems)
    print(f"{right} of {right + wrong} repairs are proved")
    return int(wrong > 0 or right == 0)


if __name__ == "__main__":
    sys.exit(main())
