"""The scanner against Python's own parser, on the standard library.

ONGPU_SOURCES names another folder to read whole, such as a large site-packages.
"""

import ast
import os
import subprocess
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

from support.ongpu import PROGRAM

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")


def imports_in(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (f"{node.lineno}:0:{one.name}::{one.asname or ''}" for one in node.names)
    elif isinstance(node, ast.ImportFrom):
        names = ",".join(one.name for one in node.names)
        aliases = ",".join(one.asname or one.name for one in node.names).strip("*")
        yield f"{node.lineno}:{node.level}:{node.module or ''}:{names}:{aliases}"
    for block in BLOCKS:
        for child in getattr(node, block, ()):
            yield from imports_in(child)


def expected(path: Path) -> list[str] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return None
    lines = [str(node.lineno) for node in tree.body if isinstance(node, DEFINITIONS)]
    return ["0", "|", *lines, "|", *imports_in(tree)]


def sources() -> list[Path]:
    if "ONGPU_SOURCES" in os.environ:
        return sorted(Path(os.environ["ONGPU_SOURCES"]).absolute().rglob("*.py"))
    standard = Path(sysconfig.get_path("stdlib"))
    files = [path for path in standard.rglob("*.py") if "site-packages" not in path.parts]
    hardest = ("test_grammar", "test_fstring", "test_patma", "test_tokenize", "test_type_params")
    return sorted(path for path in files if "test" not in path.parts or path.stem in hardest)


def test_every_file_reads_as_python_reads_it():
    paths = [path for path in sources() if path.is_file()]
    listing = "".join(f"{path}\n" for path in paths).encode()
    output = subprocess.check_output([PROGRAM.parent / "drivers/list_imports"], input=listing)
    lines = output.decode(errors="replace").splitlines()
    pairs = [(path, expected(path), line.split()) for path, line in zip(paths, lines, strict=True)]
    valid = [pair for pair in pairs if pair[1]]
    print(f"{len(valid)} files, {sum(':' in w for _, words, _ in valid for w in words)} imports")
    assert len(valid) > 400
    assert [(path, sorted(set(a) ^ set(b))) for path, a, b in valid if a != b] == []
