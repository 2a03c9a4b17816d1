"""Put data into the files that `elf.py` writes: a symbol's value, a section, GPU code."""

import itertools
import struct

_PT_DYNAMIC, _DT_STRTAB, _DT_SYMTAB = 2, 5, 6


def with_symbol_data(library: bytes, name: str, data: bytes) -> bytes:
    """An exported symbol has room for eight bytes."""
    assert len(data) <= 8
    segments = (struct.unpack_from("<IIQ", library, at) for at in itertools.count(64, 56))
    dynamic = next(offset for kind, _, offset in segments if kind == _PT_DYNAMIC)
    tags = dict(struct.iter_unpack("<QQ", library[dynamic:]))
    wanted = name.encode() + b"\0"
    symbols = (
        struct.unpack_from("<I4xQ", library, at) for at in itertools.count(tags[_DT_SYMTAB], 24)
    )
    start = next(at for text, at in symbols if library.startswith(wanted, tags[_DT_STRTAB] + text))
    return library[:start] + data + library[start + len(data) :]


def with_section(image: bytes, name: str, data: bytes) -> bytes:
    """Apply it last, and once: it writes the whole section table."""
    names = b"\0" + name.encode() + b"\0"
    image += bytes(-len(image) % 8)
    sections = [(0, 0, 0, 0), (1, 1, len(image), len(data)), (0, 3, len(image + data), len(names))]
    table = b"".join(struct.pack("<II16xQQ24x", *section) for section in sections)
    out = bytearray(image + data + names)
    struct.pack_into("<Q", out, 40, len(out))
    struct.pack_into("<HH", out, 60, len(sections), len(sections) - 1)
    return bytes(out + table)


def with_sections(image: bytes, sections: dict[str, bytes]) -> bytes:
    """The first section is empty and the last holds the names, as a linker has them."""
    names, table = b"\0", bytes(64)
    for name, data in [*sections.items(), (".shstrtab", None)]:
        label, names = len(names), names + name.encode() + b"\0"
        image += bytes(-len(image) % 8)
        kind, content = (1, data) if data else (3, names)
        table += struct.pack("<II16xQQ24x", label, kind, len(image), len(content))
        image += content
    out = bytearray(image + table)
    struct.pack_into("<Q", out, 40, len(image))
    struct.pack_into("<HH", out, 60, len(sections) + 2, len(sections) + 1)
    return bytes(out)


def fatbin(targets: str, ptx_isa: tuple[int, int] = (8, 2), zstd: bool = False) -> bytes:
    """One container without payloads, for targets such as "sm_75 sm_80 compute_90"."""
    entries = b""
    for target in targets.split():
        kind, sm = target.removesuffix("a").split("_")
        entries += struct.pack(
            "<HHIQ8xHHI8xQ16x",
            *(1 if kind == "compute" else 2, 0x101, 64, 0, ptx_isa[1], ptx_isa[0], int(sm)),
            0x8000 * zstd | 0x100000 * target.endswith("a"),
        )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries
