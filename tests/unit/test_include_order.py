"""The lint that keeps the folders of src/ in their order."""

import subprocess
import sys
from pathlib import Path

import pytest

LINT = Path(__file__).parents[2] / "tools/include_order.py"
INCLUDED = ["base/str.h", "cli/command.h", "recipes/torch/en.def", "recipes/torch/recipe.h"]


def lint(src, file, include):
    for name in [*INCLUDED, file]:
        (src / name).parent.mkdir(parents=True, exist_ok=True)
        (src / name).write_text(f"// A file.\n#include {include}\n" if name == file else "")
    done = subprocess.run([sys.executable, LINT, src], capture_output=True, text=True, check=False)
    return done.returncode, done.stderr


@pytest.mark.parametrize(
    ("file", "include"),
    [
        ("cli/main.c", '"base/str.h"'),
        ("base/str.c", '"base/str.h"'),
        ("base/str.c", "<stdio.h>"),
        ("text/en/all.def", '"recipes/torch/en.def"'),
        ("text/en/all.def", '"generated/recipes/en.def"'),
    ],
)
def test_what_is_allowed(tmp_path, file, include):
    assert lint(tmp_path, file, include) == (0, "")


@pytest.mark.parametrize(
    ("file", "include"),
    [
        ("os/subprocess/child.c", '"cli/command.h"'),
        ("base/str.c", "<cli/command.h>"),
        ("base/str.c", '"../cli/command.h"'),
        ("text/text.c", '"recipes/torch/recipe.h"'),
        ("loader/load.c", '"recipes/torch/en.def"'),
        ("loader/load.c", '"generated/recipes/en.def"'),
    ],
)
def test_an_include_of_a_later_folder_is_named(tmp_path, file, include):
    status, errors = lint(tmp_path, file, include)
    assert status == 1
    assert f"{file}:2: " in errors


def test_a_folder_outside_the_order_is_an_error(tmp_path):
    status, errors = lint(tmp_path, "misc/util.c", '"base/str.h"')
    assert status == 1
    assert "misc: not in the ORDER" in errors
