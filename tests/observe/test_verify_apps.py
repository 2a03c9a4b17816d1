"""The layers are probed with the libraries that a shipped app would load."""

import zipfile
from pathlib import Path

from stand_in_gpu import Machine, install, link, needing, outcomes, probes
from support import frozen


def test_a_frozen_apps_own_libraries_are_probed_and_it_is_not_started(tmp_path):
    machine = Machine(tmp_path)
    home = install(machine.folder / "app/_internal", "cublas", "cudnn")
    link(home / frozen.LIBRARY)
    link(home / "small/_kernels.so", *needing("libcublas.so.12", "libcudnn.so.8"))
    archive = frozen.archive({"small/__init__.py": "from . import _kernels"})
    # It is not executable, so starting it would be a failed probe.
    (home.parent / "app").write_bytes(Path("/bin/true").read_bytes() + archive)
    result = machine.run("--json", home.parent)
    assert (result.status, outcomes(result)["cublas"]) == (0, "passed")
    (cudnn,) = probes(result, "cudnn")
    assert str(home / "libcudnn_cnn_infer.so.8") in cudnn["mapped"]
    result = machine.run("--json", home.parent, FAULTS="cublasSgemm_v2=wrong")
    assert (result.status, result.codes) == (1, ["wrong-result"])


def test_a_jar_is_verified_unless_nvidias_libraries_are_inside(tmp_path):
    machine = Machine(tmp_path)
    library, jar = machine.folder / "libjni.so", machine.folder / "app.jar"
    link(library, *needing("libcublas.so.12"), "-Wl,--disable-new-dtags,-rpath,$ORIGIN")
    with zipfile.ZipFile(jar, "w") as archive:
        archive.write(library, "libjni.so")
    result = machine.run("--json", jar)
    assert (result.status, outcomes(result)["cublas"]) == (0, "passed")
    with zipfile.ZipFile(jar, "a") as archive:
        archive.write(machine.system / "libcublas.so.12", "libcublas.so.12")
    result = machine.run(jar)
    assert (result.status, "lies inside a jar" in result.err) == (2, True)
