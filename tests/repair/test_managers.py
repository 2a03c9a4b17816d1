"""pip and uv on their own terms: indexes, yanked releases, and settings that redirect them."""

import shutil

import pytest
from repair.index_server import IndexServer
from repair.workshop import Workshop, toolkit_packages, write_index

NEWEST, OLDER = "9.20.0.48", "9.10.2.21"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    write_index(folder)
    return folder


@pytest.fixture
def server(index):
    with IndexServer(index) as running:
        yield running


def without_cudnn(folder, index, manager, server=None):
    shop = Workshop(folder, index, manager)
    shop.install("onnxruntime-gpu==1.22.0", *toolkit_packages(12))
    if server:
        for name in ("PIP_NO_INDEX", "PIP_FIND_LINKS", "UV_OFFLINE", "UV_FIND_LINKS"):
            del shop.sandbox.variables[name]
        shop.sandbox.variables |= {"PIP_INDEX_URL": server.url, "UV_DEFAULT_INDEX": server.url}
        shop.sandbox.variables |= {"PIP_RETRIES": "0", "UV_HTTP_RETRIES": "0"}
    return shop


def planned(shop):
    result = shop.fix("--dry-run", "--prefer=keep")
    (step,) = (step for step in result.json["plan"] if step["kind"] == "install")
    return step["items"]


@pytest.mark.parametrize("manager", ["pip", "uv"])
def test_a_yanked_release_is_passed_over(tmp_path, index, server, manager):
    server.yanked = [NEWEST]
    assert planned(without_cudnn(tmp_path, index, manager, server)) == [
        f"nvidia-cudnn-cu12=={OLDER}"
    ]


@pytest.mark.parametrize(
    ("manager", "answer", "status"),
    [("pip", 503, 2), ("pip", 404, 1), ("uv", 503, 2), ("uv", 401, 2), ("uv", 404, 1)],
)
def test_an_index_that_fails_is_not_one_that_lacks(
    tmp_path, index, server, manager, answer, status
):
    shop = without_cudnn(tmp_path, index, manager, server)
    server.status = answer
    result = shop.fix("--prefer=keep")
    assert result.status == status
    assert status == 1 or str(answer) in result.json["error"]


def test_uv_in_place_of_pip_keeps_to_pips_index(tmp_path, index, server):
    shop = without_cudnn(tmp_path, index, "pip", server)
    (shop.site / "pip-21.2.4.dist-info").mkdir()
    del shop.sandbox.variables["PIP_INDEX_URL"], shop.sandbox.variables["PIP_CONFIG_FILE"]
    with IndexServer(tmp_path) as empty:
        shop.sandbox.variables["UV_DEFAULT_INDEX"] = empty.url
        settings = f"[global]\nindex-url = {empty.url}\n[install]\nindex_url =\n  {server.url}\n"
        (shop.root / "pip.conf").write_text(settings)
        assert shop.fix().status == 0
    assert (shop.site / f"nvidia_cudnn_cu12-{NEWEST}.dist-info/INSTALLER").read_text() == "uv"


def test_a_uv_without_the_lock_format(tmp_path, index):
    shop = without_cudnn(tmp_path, index, "uv")
    path = shop.sandbox.variables["PATH"]
    refusal = "echo \"error: unexpected argument '--format' found\" >&2; exit 2"
    real = shutil.which("uv", path=path)
    (tmp_path / "uv").write_text(
        f'#!/bin/sh\ncase "$*" in *--format*) {refusal};; esac\nexec {real} "$@"\n'
    )
    (tmp_path / "uv").chmod(0o755)
    shop.sandbox.variables["PATH"] = f"{tmp_path}:{path}"
    assert planned(shop) == [f"nvidia-cudnn-cu12=={NEWEST}"]


def test_a_uv_that_is_set_to_install_elsewhere_is_not_run(tmp_path, index):
    shop = without_cudnn(tmp_path, index, "uv")
    (tmp_path / "uv.toml").write_text(f'[pip]\ntarget = "{tmp_path}/elsewhere"\n')
    shop.sandbox.variables["UV_CONFIG_FILE"] = str(tmp_path / "uv.toml")
    result = shop.fix("--prefer=keep")
    assert result.status and f"{tmp_path}/elsewhere" in result.out
    assert not (tmp_path / "elsewhere").exists()


def test_pip_puts_nothing_elsewhere(tmp_path, index):
    shop = without_cudnn(tmp_path, index, "pip")
    elsewhere = str(tmp_path / "elsewhere")
    del shop.sandbox.variables["PIP_CONFIG_FILE"]
    (shop.root / "pip.conf").write_text(f"[global]\ntarget={elsewhere}\nroot={elsewhere}\n")
    shop.sandbox.variables |= {"PIP_TARGET": elsewhere, "PIP_ROOT": elsewhere}
    assert "install --target= --root=/ " in shop.ongpu("check").out
    assert shop.fix().status == 0
    assert shop.loads() and not (tmp_path / "elsewhere").exists()
