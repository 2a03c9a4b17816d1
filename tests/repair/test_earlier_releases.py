"""What earlier builds wrote still opens, loads and undoes.

Each file in journal/earlier/ holds what `ongpu fix` of that commit changed in `broken()`: it went
back to NumPy 1 and wrote a hook. "before" has the files that it removed, and "after" the new ones.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
from repair.workshop import Workshop, toolkit_packages, write_index

EARLIER = Path(__file__).parent / "journal/earlier"


def broken(folder: Path) -> Workshop:
    (folder / "index").mkdir()
    write_index(folder / "index")
    shop = Workshop(folder, folder / "index", "uv")
    shop.install("onnxruntime-gpu==1.18.0", *toolkit_packages(11), "nvidia-cudnn-cu11")
    return shop


def texts(shop: Workshop) -> dict[str, str]:
    return {
        str(path.relative_to(shop.root)): path.read_text(errors="replace")
        for path in shop.root.rglob("*")
        if path.is_file() and not path.is_symlink()
    }


@pytest.mark.parametrize("commit", ["227c5a2", "09798ab"])
def test_a_repair_by(tmp_path, commit):
    shop = broken(tmp_path)
    site = str(shop.site.relative_to(shop.root))
    stored = json.loads(
        (EARLIER / f"{commit}.json").read_text().replace("lib/python3.11/site-packages", site)
    )
    before = texts(shop) | stored["before"]
    for path, text in stored["after"].items():
        (shop.root / path).parent.mkdir(parents=True, exist_ok=True)
        (shop.root / path).write_text(text)
        (shop.root / path).chmod(0o644)

    # The stand-in that the hook is for may have another size by now.
    hook = shop.site / "ongpu-onnxruntime.pth"
    original = shutil.copy2(hook, tmp_path)
    stamp, size = re.search(r"b'([^']+\.so)', b'(\d+)'", hook.read_text()).groups()
    hook.write_text(
        hook.read_text().replace(f"b'{size}'", f"b'{(shop.site / stamp).stat().st_size}'")
    )
    assert shop.loads() and shop.ongpu("check", "--json").verdict == "gpu"
    shutil.copy2(original, hook)

    assert shop.undo().status == 0
    assert texts(shop) == before
