"""Run clang-tidy on the files named on standard input, skipping those that have passed as they are.

Usage: git ls-files -z '*.c' | tidy.py BUILD-FOLDER [CLANG-TIDY'S ARGUMENTS]
"""

import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

PASSED = Path(os.environ["ONGPU_CACHE"]) / "tidy"
SETTINGS = [Path(".clang-tidy"), Path("CMakeLists.txt"), *sorted(Path("cmake").glob("*.cmake"))]
GATHERED = "generated/recipes/"  # see cmake/recipes.cmake
INCLUDE = re.compile(rb'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)


@cache
def included_by(file: Path) -> list[Path]:
    names = (name.decode() for name in INCLUDE.findall(file.read_bytes()))
    paths = []
    for name in names:
        if name.startswith(GATHERED):
            paths += sorted(Path("src/recipes").glob(f"*/{name.removeprefix(GATHERED)}"))
        else:
            paths += [file.parent / name, Path("src", name)]
    # To all but text/, the messages are only a list of names.
    tables = () if file.is_relative_to("src/text") and file.suffix != ".h" else ("en", "ja")
    return [path for path in paths if path.is_file() and path.parent.name not in tables]


def fingerprint(file: Path, command: bytes) -> str:
    """Covers the file, the project's headers that it reaches, the settings and the linter."""
    inputs = [file]
    for path in inputs:
        inputs += [header for header in included_by(path) if header not in inputs]
    digest = hashlib.sha256(command)
    for path in inputs + SETTINGS:
        digest.update(bytes(path) + b"\0" + path.read_bytes())
    return digest.hexdigest()


def main() -> int:
    _, build, *arguments = sys.argv
    command = subprocess.check_output(["clang-tidy", "--version"]) + repr(arguments).encode()

    def passes(file: Path) -> bool:
        mark = PASSED / fingerprint(file, command)
        if mark.exists():
            return True
        words = ["clang-tidy", "--quiet", "-p", build, str(file), *arguments]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode:
            print(done.stdout + done.stderr, end="", flush=True)
        else:
            mark.touch()
        return not done.returncode

    PASSED.mkdir(parents=True, exist_ok=True)
    files = [Path(name) for name in sys.stdin.read().split("\0") if name]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(passes, files))) else 1


if __name__ == "__main__":
    sys.exit(main())
