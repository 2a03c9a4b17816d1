"""Which target is checked."""

import pytest
from support.environment import Environment
from support.inside import run_inside


def chosen(result):
    (target,) = result.json["targets"]
    return target["path"], target["chosen"]


def test_the_default_is_the_active_one_then_the_projects_then_the_path(host):
    Environment(host, "/active")
    Environment(host, "/conda", "conda")
    Environment(host, "/project/.venv")

    def default(cwd, **variables):
        return chosen(run_inside(host, "--json", cwd=cwd, PATH="/usr/local/bin", **variables))

    assert default("/project", VIRTUAL_ENV="/active", CONDA_PREFIX="/conda") == (
        "/active",
        "active",
    )
    assert default("/project", CONDA_PREFIX="/conda") == ("/conda", "active")
    assert default("/project", VIRTUAL_ENV="/deleted") == ("/project/.venv", "project")
    assert default("/") == ("/usr/local/bin/python3", "path")


@pytest.mark.parametrize("argument", ["/env", "env/", "/env/bin/python", "/usr/../env"])
def test_spellings_of_one_target(healthy, host, argument):
    assert chosen(host.check(argument)) == ("/env", "given")


def test_an_empty_target_lists_likelier_ones(healthy, host):
    Environment(host, "/empty")
    result = host.check("/empty")
    assert (result.status, result.json["frameworks"]) == (2, [])
    assert "/env has onnxruntime" in result.finding("framework-missing", notes=True)["evidence"][0]
    gated = host.check("/empty", "--framework", "onnxruntime")
    assert (gated.status, gated.codes) == (1, ["framework-missing"])


def test_a_bad_target_does_not_hide_the_others(healthy, host):
    result = host.check("/absent", "/env")
    assert (result.status, result.verdict) == (2, "gpu")


def test_a_venv_whose_python_is_gone(healthy, host):
    host.path("/usr/local/bin/python3.11").unlink()
    result = healthy.check()
    assert result.status == 2 and "create the environment again" in result.err


def test_pyenv_shims(host):
    for version in ["3.11.2", "3.11.10"]:
        Environment(host, f"/.pyenv/versions/{version}", "system")
    Environment(host, "/usr", "system")
    shim = "/.pyenv/shims/python3"
    host.write(shim, '#!/usr/bin/env bash\nexec /.pyenv/libexec/pyenv exec "$program" "$@"\n')
    assert chosen(host.check(PATH="/.pyenv/shims:/usr/bin"))[0] == "/usr/bin/python3"
    host.write("/.pyenv/version", "3.11\n")
    assert chosen(host.check(shim))[0] == "/.pyenv/versions/3.11.10"
    host.write("/.python-version", "# pinned\r\n3.11.2\r\n")
    assert chosen(host.check(shim))[0] == "/.pyenv/versions/3.11.2"
    assert host.check(shim, PYENV_VERSION="3.9").status == 2
