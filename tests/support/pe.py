"""Write small DLLs and programs that Windows' loader accepts, without a compiler or a linker."""

import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

X86, X64, ARM64 = 0x14C, 0x8664, 0xAA64
# Every DLL exports it, and `needed` imports it: the loader skips a DLL that nothing is taken from.
ANCHOR = "anchor"

Symbol = str | int  # a name or an ordinal
Imports = Mapping[str, Sequence[Symbol]]

_RETURN_ZERO = bytes.fromhex("31c0 c3")
_PAGE, _SECTOR, _HEADERS_SIZE = 0x1000, 0x200, 0x400
_CODE, _CONSTANT, _WRITABLE = 0x60000020, 0x40000040, 0xC0000040
_EXPORTS, _IMPORTS, _RESOURCES, _LOAD_CONFIGURATION, _DELAY_IMPORTS = 0, 1, 2, 10, 13


@dataclass(frozen=True)
class Export:
    name: str | None  # None exports it by ordinal alone
    data: bytes = _RETURN_ZERO  # a function's code or a variable's value
    ordinal: int | None = None  # by default the lowest one that is free
    forward: str | None = None  # "other.name" or "other.#12"


def returning(name: str, value: int) -> Export:
    """An x86-64 function that returns `value`."""
    return Export(name, b"\xb8" + struct.pack("<I", value) + b"\xc3")


@dataclass
class Pe:
    name: str | None = None  # in the export table; `write` defaults it to the file's name
    needed: Sequence[str] = ()
    imports: Imports = field(default_factory=dict)
    delay_imports: Imports = field(default_factory=dict)
    exports: Sequence[Export | str] = ()
    kind: Literal["dll", "exe"] = "dll"
    machine: int = X64
    version: str | None = None  # the resource's numbers, and its FileVersion and ProductVersion
    version_strings: Mapping[str, str] = field(default_factory=dict)  # add to those or replace them
    constants: bytes = b""  # the start of .rdata
    fatbin: bytes = b""
    relocatable_fatbin: bytes = b""
    dependent_load_flags: int = 0
    hybrid: bool = False  # Arm64X
    linker: tuple[int, int] = (14, 29)

    def to_bytes(self, default_name: str = "library.dll") -> bytes:
        return _Image(self, self.name or default_name).finish()

    def write(self, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.to_bytes(path.name))
        path.chmod(0o755)
        return path


def _padded(data: bytes | bytearray, unit: int) -> bytes:
    return bytes(data) + bytes(-len(data) % unit)


def _block(
    key: str, value: bytes = b"", children: Sequence[bytes] = (), text: bool = True
) -> bytes:
    """One node of a version resource."""
    body = _padded(bytes(6) + f"{key}\0".encode("utf-16-le"), 4)[6:] + value
    for child in children:
        body = _padded(bytes(6) + body, 4)[6:] + child
    return struct.pack("<3H", 6 + len(body), len(value) // (2 if text else 1), text) + body


@dataclass
class _Section:
    name: str
    flags: int
    address: int
    data: bytearray = field(default_factory=bytearray)


class _Image:
    def __init__(self, pe: Pe, name: str) -> None:
        self.pe, self.name = pe, name
        self.wide = pe.machine != X86
        self.sections: list[_Section] = []
        self.directories = [(0, 0)] * 16

    def end(self) -> int:
        last = self.sections[-1] if self.sections else _Section("", 0, _PAGE)
        return last.address + len(_padded(last.data, _PAGE))

    def begin(self, name: str, flags: int, data: bytes) -> int:
        self.sections.append(_Section(name, flags, self.end()))
        return self.place(data)

    def place(self, data: bytes) -> int:
        section = self.sections[-1]
        section.data += bytes(-len(section.data) % 8)
        address = section.address + len(section.data)
        section.data += data
        return address

    def patch(self, address: int, data: bytes) -> None:
        start = address - self.sections[-1].address
        self.sections[-1].data[start : start + len(data)] = data

    def string(self, text: str) -> int:
        return self.place(text.encode(errors="surrogateescape") + b"\0")

    def words(self, code: str, values: Sequence[int]) -> int:
        return self.place(struct.pack(f"<{len(values)}{code}", *values))

    def numbered_exports(self) -> dict[int, Export]:
        wanted = [*self.pe.exports, *([ANCHOR] if self.pe.kind == "dll" else [])]
        exports = [Export(item) if isinstance(item, str) else item for item in wanted]
        numbered = {export.ordinal: export for export in exports if export.ordinal}
        free = (number for number in range(1, 1 << 16) if number not in numbered)
        return numbered | {next(free): export for export in exports if not export.ordinal}

    def add_exports(self, exports: dict[int, Export], bodies: dict[int, int]) -> None:
        header = self.place(bytes(40))
        forwards = {n: self.string(item.forward) for n, item in exports.items() if item.forward}
        addresses = bodies | forwards
        ordinals = range(min(exports), max(exports) + 1)
        named = sorted((item.name, n) for n, item in exports.items() if item.name)
        fields = (
            *(self.string(self.name), ordinals.start, len(ordinals), len(named)),
            self.words("I", [addresses.get(n, 0) for n in ordinals]),
            self.words("I", [self.string(name) for name, _ in named]),
            self.words("H", [n - ordinals.start for _, n in named]),
        )
        self.patch(header, struct.pack("<12x7I", *fields))
        self.directories[_EXPORTS] = (header, self.place(b"") - header)

    def thunks(self, symbols: Sequence[Symbol]) -> tuple[int, int]:
        """The list of symbols, and the copy that the loader overwrites."""
        by_ordinal, code = (1 << 63, "Q") if self.wide else (1 << 31, "I")
        entries = [
            by_ordinal | symbol if isinstance(symbol, int) else self.string(f"\0\0{symbol}")
            for symbol in symbols
        ]
        return self.words(code, [*entries, 0]), self.words(code, [*entries, 0])

    def add_imports(self) -> None:
        plain = delayed = b""
        wanted = [*((name, [ANCHOR]) for name in self.pe.needed), *self.pe.imports.items()]
        for library, symbols in wanted:
            names, slots = self.thunks(symbols)
            plain += struct.pack("<I8x2I", names, self.string(library), slots)
        for library, symbols in self.pe.delay_imports.items():
            names, slots = self.thunks(symbols)
            handle = self.place(bytes(8))
            delayed += struct.pack("<5I12x", 1, self.string(library), handle, slots, names)
        for index, table, size in (_IMPORTS, plain, 20), (_DELAY_IMPORTS, delayed, 32):
            if table:
                self.directories[index] = (self.place(table + bytes(size)), len(table) + size)

    def add_version(self) -> None:
        text = self.pe.version or "0"
        a, b, c, d = [*map(int, re.findall(r"\d+", text)), 0, 0, 0][:4]
        fixed = struct.pack("<2I8H28x", 0xFEEF04BD, 0x10000, *(b, a, d, c) * 2)
        texts = {"FileVersion": text, "ProductVersion": text, **self.pe.version_strings}
        strings = [_block(key, f"{value}\0".encode("utf-16-le")) for key, value in texts.items()]
        table = _block("StringFileInfo", children=[_block("040904b0", children=strings)])
        resource = _block("VS_VERSION_INFO", fixed, [table], text=False)
        levels = [(16, 1 << 31 | 24), (1, 1 << 31 | 48), (0x409, 72)]
        tree = b"".join(struct.pack("<14xH2I", 1, *level) for level in levels)
        tree += struct.pack("<2I8x", self.end() + 88, len(resource)) + resource
        self.directories[_RESOURCES] = (self.begin(".rsrc", _CONSTANT, tree), len(tree))

    def optional_header(self, entry: int) -> bytes:
        pe = self.pe
        base = 0x10000000 if pe.kind == "dll" else 0x400000
        header = struct.pack("<H2B12x2I", 0x20B if self.wide else 0x10B, *pe.linker, entry, _PAGE)
        header += struct.pack("<Q" if self.wide else "<4xI", base)
        header += struct.pack("<2I6H4x", _PAGE, _SECTOR, 6, 0, 0, 0, 6, 0)
        header += struct.pack("<2I4x2H", self.end(), _HEADERS_SIZE, 3, 0x140)
        header += struct.pack("<4Q" if self.wide else "<4I", *(0x100000, _PAGE) * 2)
        header += struct.pack("<4xI", len(self.directories))
        return header + b"".join(struct.pack("<2I", *entry) for entry in self.directories)

    def finish(self) -> bytes:
        pe, exports = self.pe, self.numbered_exports()
        start = self.begin(".text", _CODE, _RETURN_ZERO)
        bodies = {ordinal: self.place(export.data) for ordinal, export in exports.items()}
        self.begin(".rdata", _CONSTANT, pe.constants + b"\0")
        if exports:
            self.add_exports(exports, bodies)
        if pe.dependent_load_flags or pe.hybrid:
            configuration = struct.pack("<I74xH120xQ", 208, pe.dependent_load_flags, pe.hybrid)
            self.directories[_LOAD_CONFIGURATION] = (self.place(configuration), 208)
        self.begin(".idata", _WRITABLE, bytes(8))
        self.add_imports()
        if pe.fatbin:
            self.begin(".nv_fatb", _CONSTANT, pe.fatbin)
        if pe.relocatable_fatbin:
            self.begin("__nv_rel", _CONSTANT, pe.relocatable_fatbin)
        if pe.version or pe.version_strings:
            self.add_version()
        optional = self.optional_header(start if pe.kind == "exe" else 0)
        flags = (0x22 if self.wide else 0x102) | (0x2000 if pe.kind == "dll" else 0)
        headers = struct.pack("<2s58xI64x4s", b"MZ", 128, b"PE")
        headers += struct.pack("<2H12x2H", pe.machine, len(self.sections), len(optional), flags)
        headers += optional
        body = b""
        for section in self.sections:
            data = _padded(section.data, _SECTOR)
            place = (len(section.data), section.address, len(data), _HEADERS_SIZE + len(body))
            headers += struct.pack("<8s4I12xI", section.name.encode(), *place, section.flags)
            body += data
        return headers.ljust(_HEADERS_SIZE, b"\0") + body
