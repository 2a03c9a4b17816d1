"""Pack a finished program as an archive, a wheel and, for Linux, a .deb. `./dev dist` runs this."""

import argparse
import email.utils
import gzip
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from manuals import write_manuals

ROOT = Path(__file__).resolve().parents[1]
(VERSION,) = re.findall(r"project\(ongpu VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())

READMES = ("README.md", "README.ja.md")
WHEEL_PLATFORMS = {
    "linux-x86_64": "manylinux2014_x86_64",
    "linux-aarch64": "manylinux2014_aarch64",
    "windows-x86_64": "win_amd64",
}
DEBIAN_ARCHITECTURES = {"linux-x86_64": "amd64", "linux-aarch64": "arm64"}

CONTROL = """\
Package: ongpu
Version: {version}
Architecture: {architecture}
Maintainer: {maintainer}
Installed-Size: {kibibytes}
Depends: libc6 (>= 2.17)
Suggests: curl
Section: utils
Priority: optional
Description: tell whether a program will really run on the NVIDIA GPU
 ongpu reads the installed files and replays the loader to name the cause of a
 fallback to the CPU, repairs it, and proves the repair on the GPU. It judges
 ONNX Runtime, TensorRT, PyTorch, JAX, TensorFlow, CuPy, every other installed
 package that has GPU code, Python programs and native programs.
"""
CHANGELOG = (
    "ongpu ({version}) unstable; urgency=medium\n\n  * Release {version}.\n\n"
    " -- {maintainer}  {date}\n"
)
LINTIAN_OVERRIDES = """\
# It only reads which package owns a library, also in an image that cannot run dpkg.
ongpu: uses-dpkg-database-directly *
"""


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def write(path: Path, content: str | bytes) -> None:
    """Compresses what goes to a .gz file."""
    data = content.encode() if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


def stage(folder: Path, generator: Path, prefix: Path) -> None:
    """Lays out bin/, share/ and licenses/, from which every package is made."""
    program = folder / ("ongpu.exe" if folder.name.startswith("windows") else "ongpu")
    write(prefix / "bin" / program.name, program.read_bytes())
    (prefix / "bin" / program.name).chmod(0o755)
    write_manuals(generator, prefix / "share")
    write(prefix / "share/ongpu/schema.json", (ROOT / "docs/schema.json").read_bytes())
    for licence in files_in(folder / "licenses"):
        write(prefix / "licenses" / licence.name, licence.read_bytes())


def pack_archive(prefix: Path, platform: str, output: Path) -> Path:
    top = f"ongpu-{VERSION}-{platform}"
    files = {name: ROOT / name for name in (*READMES, "LICENSE")}
    files |= {str(file.relative_to(prefix)).removeprefix("bin/"): file for file in files_in(prefix)}
    if platform.startswith("windows"):
        archive = output / f"{top}.zip"
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
            for name, file in files.items():
                zipped.write(file, f"{top}/{name}")
        return archive
    archive = output / f"{top}.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        for name, file in files.items():
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size, member.mtime = file.stat().st_size, int(file.stat().st_mtime)
            member.mode = 0o755 if name == "ongpu" else 0o644
            with open(file, "rb") as content:
                tar.addfile(member, content)
    return archive


def pack_wheel(prefix: Path, platform: str, output: Path) -> Path:
    tag = WHEEL_PLATFORMS[platform]
    done = subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", output],
        env=os.environ | {"ONGPU_WHEEL_PREFIX": str(prefix), "ONGPU_WHEEL_PLATFORM": tag},
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return output / f"ongpu-{VERSION}-py3-none-{tag}.whl"


def maintainer() -> str:
    """Whoever makes the package, as Debian's own tools find that out."""
    address = os.environ.get("DEBEMAIL") or os.environ.get("EMAIL") or "root@localhost"
    return f"{os.environ.get('DEBFULLNAME', 'The ongpu developers')} <{address}>"


def lay_out_deb(prefix: Path, usr: Path) -> None:
    shutil.copytree(prefix, usr, ignore=shutil.ignore_patterns("licenses"))
    share = usr / "share"
    (share / "zsh/site-functions").rename(share / "zsh/vendor-completions")
    for page in files_in(share / "man"):
        write(page.with_name(f"{page.name}.gz"), page.read_bytes())
        page.unlink()
    notices = [(ROOT / "LICENSE").read_text()]
    for file in files_in(prefix / "licenses"):
        write(share / f"doc/ongpu/licenses/{file.name}.gz", file.read_bytes())
        notices.append(f"The program contains {file.stem}; see licenses/{file.name}.gz.")
    write(share / "doc/ongpu/copyright", "\n".join(notices) + "\n")
    for name in READMES:
        write(share / f"doc/ongpu/{name}.gz", (ROOT / name).read_bytes())
    date = email.utils.formatdate(localtime=True)
    changelog = CHANGELOG.format(version=VERSION, maintainer=maintainer(), date=date)
    write(share / "doc/ongpu/changelog.gz", changelog)
    write(share / "lintian/overrides/ongpu", LINTIAN_OVERRIDES)


def pack_deb(prefix: Path, platform: str, output: Path) -> Path:
    architecture, root = DEBIAN_ARCHITECTURES[platform], prefix.with_name("deb")
    lay_out_deb(prefix, root / "usr")
    files = files_in(root)
    sums = (f"{hashlib.md5(f.read_bytes()).hexdigest()}  {f.relative_to(root)}\n" for f in files)
    write(root / "DEBIAN/md5sums", "".join(sums))
    size = sum(file.stat().st_size // 1024 + 1 for file in files)
    control = CONTROL.format(
        version=VERSION, architecture=architecture, maintainer=maintainer(), kibibytes=size
    )
    write(root / "DEBIAN/control", control)
    for path in [root, *root.rglob("*")]:  # whatever the umask
        path.chmod(0o755 if path.is_dir() or path.parent.name == "bin" else 0o644)
    package = output / f"ongpu_{VERSION}_{architecture}.deb"
    # xz, because older releases of dpkg cannot read zstd.
    command = ["dpkg-deb", "--root-owner-group", "-Zxz", "--build", str(root), str(package)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return package


def pack(folder: Path, generator: Path) -> list[Path]:
    """`folder` is named for its platform, and the packages go beside it."""
    packers = [pack_archive, pack_wheel, *([pack_deb] * (folder.name in DEBIAN_ARCHITECTURES))]
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "prefix")
        stage(folder, generator, prefix)
        return [packer(prefix, folder.name, folder.parent) for packer in packers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="dist/PLATFORM, with the program and licenses/")
    parser.add_argument("generator", type=Path, help="an ongpu that runs here, for the manuals")
    arguments = parser.parse_args()
    if arguments.folder.name not in WHEEL_PLATFORMS:
        parser.error(f"the folder's name must be one of {', '.join(WHEEL_PLATFORMS)}")
    for package in pack(arguments.folder.absolute(), arguments.generator.absolute()):
        print(package)


if __name__ == "__main__":
    main()
