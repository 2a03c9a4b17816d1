#!/usr/bin/env python3
"""Time Python's start with and without the import hook that `ongpu fix` writes.

The two environments alternate, so that the ratio holds on a noisy machine.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src/python/import_hook.c"
MOST_MILLISECONDS = 2
LIBRARIES = 16  # ONNX Runtime's, with all of cuDNN's parts


def hook_line() -> str:
    """The hook from its C source, which saves building a broken environment to repair."""
    literals = SOURCE.read_text().split("FINDER[] =")[1].split("static const")[0]
    text = "".join(re.findall(r'^\s*"(.*)";?$', literals, re.MULTILINE))
    values = [b"onnxruntime", b"onnxruntime/__init__.py", b"1"]
    values += [b"libcudnn_graph.so.9", b"nvidia/cudnn/lib/libcudnn_graph.so.9"] * LIBRARIES
    return re.sub(r"\\(.)", r"\1", text) + repr(values)[1:] + "})\n"


def create(python: str, root: Path, pth: str) -> Path:
    subprocess.run([python, "-m", "venv", "--without-pip", root], check=True)
    if pth:
        (next(root.glob("lib/*/site-packages")) / "ongpu-onnxruntime.pth").write_text(pth)
    return root / "bin/python"


def milliseconds(python: Path) -> float:
    start = time.perf_counter()
    subprocess.run([python, "-c", ""], check=True)
    return (time.perf_counter() - start) * 1e3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--runs", type=int, default=201)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bare = create(options.python, Path(scratch, "bare"), "")
        hooked = create(options.python, Path(scratch, "hooked"), hook_line())
        installed = "import sys; assert type(sys.meta_path[0]).__name__ == 'Finder'"
        subprocess.run([hooked, "-c", installed], check=True)
        pairs = [(milliseconds(bare), milliseconds(hooked)) for _ in range(options.runs)]
    # Noise only ever adds time, so the quickest tenth says more than the median.
    without, with_hook = (statistics.quantiles(run, n=10)[0] for run in zip(*pairs, strict=True))
    print(f"without the hook  {without:6.2f} ms  (first decile of {options.runs})")
    print(f"with the hook     {with_hook:6.2f} ms")
    print(f"ratio             {with_hook / without:6.2f}")
    print(f"added             {with_hook - without:6.2f} ms  (goal: under {MOST_MILLISECONDS})")
    return 0 if with_hook - without < MOST_MILLISECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
