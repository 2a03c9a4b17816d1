"""Stand-ins for what PyInstaller builds: a program with an archive, which holds compiled modules."""

import marshal
import struct
import sys
import zlib
from collections.abc import Callable

from support.tree import Files

Compiler = Callable[[str, str], bytes]
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
LIBRARY = f"libpython{PYTHON}.so.1.0"


def compiled(source: str, name: str = "module.py") -> bytes:
    return marshal.dumps(compile(source, name, "exec"))


def _modules(sources: Files, compiler: Compiler) -> bytes:
    start, body, table = 17, b"", []
    for path, source in sources.items():
        name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        packed = zlib.compress(compiler(str(source), path))
        table.append((name, (int(path.endswith("__init__.py")), start + len(body), len(packed))))
        body += packed
    header = b"PYZ\0" + bytes(4) + struct.pack("!i", start + len(body))
    return header.ljust(start, b"\0") + body + marshal.dumps(table)


def archive(
    sources: Files,
    script: str = "",
    contents: str | None = "_internal",
    library: str = LIBRARY,
    one_file: bool = False,
    compiler: Compiler = compiled,
    minor: int = sys.version_info.minor,
) -> bytes:
    """To be appended to a program. `minor` is that of the Python that `compiler` stands for."""
    entries = [
        ("s", "main", zlib.compress(compiled(script))),
        ("z", "PYZ.pyz", _modules(sources, compiler)),
    ]
    entries += [("o", f"pyi-contents-directory {contents}", b"")] if contents else []
    entries += [("b", library, b"x")] if one_file else []
    body = table = b""
    for kind, name, content in entries:
        fields = struct.pack("!3IB", len(body), len(content), len(content), 0)
        fields += f"{kind}{name}\0".encode()
        table += struct.pack("!I", 4 + len(fields)) + fields
        body += content
    sizes = len(body) + len(table) + 88, len(body), len(table)
    version = 300 + minor
    trailer = struct.pack("!8s4I64s", b"MEI\14\13\12\13\16", *sizes, version, library.encode())
    return body + table + trailer


def split(files: Files) -> tuple[Files, Files]:
    """A wheel's Python sources, which go into the archive, and the rest."""
    sources = {name: content for name, content in files.items() if name.endswith(".py")}
    return sources, {name: content for name, content in files.items() if name not in sources}
