"""Which packages are components, and which of their files must load."""

import json

import pytest
from support import nvidia
from support.add_on import install, kernels
from support.elf import Elf, Export
from support.elf_data import fatbin, with_section
from support.environment import EXTENSION, Environment
from support.host import SYSTEM_LIBRARIES
from support.tree import below

PLAIN = Elf().to_bytes()
STATIC = kernels(())
BROKEN = kernels(("libabsent.so.1",))
IMPORTS = "from . import _core\n"


@pytest.fixture
def environment(host):
    return Environment(host)


def add(environment, files, *requires, code=IMPORTS):
    files = below("solver", {"__init__.py": code} | files)
    return install(environment, "solver-gpu", "2.0", files, *requires)


def test_only_packages_that_use_the_gpu_are_listed(environment):
    add(environment, {f"_core.{EXTENSION}": STATIC})
    install(environment, "numpy", "2.1", {"numpy/__init__.py": "#", "numpy/_core.so": PLAIN})
    environment.install_toolkit_wheels()
    result = environment.check()
    assert result.outcome == (0, "gpu", [])
    assert (result.framework["name"], result.framework["version"]) == ("solver-gpu", "2.0")
    assert environment.check("--framework", "solver").verdict == "gpu"
    absent = environment.check("--framework", "numpy")
    assert absent.status == 1 and "none of its files has GPU code" in absent.faults[0]["message"]


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("import solver._extra", 1),
        ("from solver import (a,  # _extra\n    _extra as b)", 1),
        ("\ufeffx = 1; from \\\r\n . import _extra\r\n", 1),
        ("from .inner import thing", 1),
        ("class A:\n\tfrom . import _extra", 1),
        ("try:\n    pass\nexcept E:\n    pass\n\n# a\nfrom ._extra import *", 1),
        ("try:\n    from . import _extra\nexcept ImportError:\n    pass", 0),
        ("try: from .inner import thing\nexcept ImportError: pass", 0),
        ("if wanted[1:]:\n  # no end\n\n    from . import _extra", 0),
        ("def f(a: int = {1: 2}):\n    from . import _extra", 0),
        ("if TYPE_CHECKING:\n    from . import _extra", 0),
        ('"""\nfrom . import _extra\n"""', 0),
        ("x = ('\\'',\n'''\nimport solver._extra''') # ; import solver._extra", 0),
    ],
)
def test_a_module_must_load_where_the_import_is_certain(environment, code, status):
    extra = Elf(needed=["libabsent.so.1"]).to_bytes()
    files = {"_core.so": STATIC, "_extra.so": extra, "inner.py": "from . import _extra"}
    add(environment, files, code=f"{code}\n{IMPORTS}")
    assert environment.check().status == status


def test_the_file_that_its_code_names_outranks_a_larger_one(environment):
    files = {"ops/main.so": BROKEN, "other.so": STATIC + bytes(9000)}
    add(environment, files, code='load(folder / "main.*")')
    assert environment.check().outcome == (1, "fails", ["library-missing"])


def test_an_optional_file_raises_no_error(environment):
    files = {"_core.so": STATIC, "video.so": kernels(("libavcodec.so.58",))}
    add(environment, files, code=IMPORTS + 'maybe_load("video")')
    assert environment.check().outcome == (0, "gpu", [])
    add(environment, files | {"fft.so": kernels(("libcufft.so.11",))})
    assert environment.check().outcome == (0, "gpu", ["library-missing"])


def test_one_of_several_alternatives_is_enough(environment):
    builds = {f"lib/cu{n}/libsolve.so": kernels((f"libcudart.so.{n}",)) for n in (12, 13)}
    add(environment, builds, code="pick()")
    assert environment.check().outcome == (1, "fails", ["library-missing"])
    environment.host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    result = environment.check()
    assert (result.outcome, result.framework["cuda"]) == ((0, "gpu", []), "12")


def test_alternatives_for_gpus_pool_their_code(environment):
    builds = {f"sm{n}/ops.so": kernels((), targets=f"sm_{n}") for n in (90, 100)}
    add(environment, builds, code="pick()")
    verdicts = [environment.check("--gpu", gpu).verdict for gpu in ("H100", "B200", "T4")]
    assert verdicts == ["gpu", "gpu", "fails"]


def test_a_gpu_plug_in_of_a_cpu_package_is_only_in_doubt(environment):
    add(environment, {"_core.so": PLAIN + bytes(9000), "plugins/_cuda.so": BROKEN})
    assert environment.check().outcome == (0, "unknown", ["library-missing"])
    assert environment.check("--framework", "solver").status == 1


def test_what_is_only_another_components_requirement_is_only_in_doubt(environment):
    files = below("collectives", {"__init__.py": IMPORTS, "_core.so": BROKEN})
    install(environment, "collectives", "1.0", files)
    add(environment, {"_core.so": STATIC})
    assert environment.check().status == 1
    add(environment, {"_core.so": STATIC}, "collectives")
    assert environment.check().status == 0
    add(environment, {"_core.so": STATIC}, "collectives", code="import collectives\n" + IMPORTS)
    result = environment.check()
    assert [entry["verdict"] for entry in result.json["frameworks"]] == ["fails", "fails"]


@pytest.mark.parametrize(
    ("code", "requires", "verdict"),
    [
        ("import ctypes\nctypes.CDLL(path)\n", ["nvidia-cuda-runtime-cu12"], "gpu"),
        ("import ctypes\nctypes.CDLL(site / 'nvidia' / name)\n", [], "gpu"),
        ("import ctypes\nctypes.CDLL(path)\n", [], "fails"),
        ("", ["nvidia-cuda-runtime-cu12"], "fails"),
    ],
)
def test_nvidias_wheels_are_reached_only_by_code_that_loads_them(
    environment, code, requires, verdict
):
    environment.install_toolkit_wheels()
    add(environment, {"_core.so": kernels()}, *requires, code=code + IMPORTS)
    assert environment.check().verdict == verdict


def test_its_own_and_its_requirements_libraries_are_loaded_first(environment):
    def library(name, *symbols):
        return Elf(soname=name, exports=[Export(symbol) for symbol in symbols]).to_bytes()

    install(environment, "liblog", "1", {"liblog/lib64/liblog.so": library("liblog.so")})
    files = {
        "_core.so": kernels(("libown.so", "liblog.so"), ("unlinked",)),
        "lib/libown.so": library("libown.so"),
        "lib/libglobal.so": library("libglobal.so", "unlinked"),
    }
    add(environment, files, "liblog")
    assert environment.check().outcome == (0, "gpu", [])
    add(environment, files)
    assert environment.check().finding("library-missing")["subjects"] == ["liblog.so"]


def test_a_module_for_another_python(environment):
    add(environment, {"_core.cpython-310-x86_64-linux-gnu.so": STATIC})
    assert "lacks a compiled module" in environment.check().finding("package-conflict")["message"]


def test_a_cpu_build_that_has_overwritten_it(environment):
    add(environment, {"_core.so": STATIC})
    files = below("solver", {"__init__.py": "# CPU\n" + IMPORTS, "_core.abi3.so": PLAIN})
    install(environment, "solver-cpu", "2.0", files)
    finding = environment.check().finding("package-conflict")
    assert finding["message"].startswith("solver-cpu has overwritten the files of solver-gpu")


SOURCES = below("solver", {"__init__.py": IMPORTS, "_core.so": BROKEN})


def test_a_folder_on_pythonpath(environment):
    environment.host.add("/work", SOURCES | {"build/_core.so": STATIC})
    result = environment.check(PYTHONPATH="/work")
    assert (result.framework["name"], result.verdict) == ("solver", "fails")


@pytest.mark.parametrize(
    "files",
    [
        {"__editable__.solver.pth": "/project/src\n"},
        {
            "__editable__.solver.pth": "import __editable___finder; __editable___finder.install()",
            "__editable___finder.py": "\nMAPPING: dict = {'solver': '/project/src/solver'}\n",
        },
    ],
)
def test_an_editable_install(environment, files):
    environment.host.add("/project/src", SOURCES)
    folder = install(environment, "solver-gpu", "2.0", files)
    origin = {"url": "file:///project", "dir_info": {"editable": True}}
    environment.host.write(f"{folder}/direct_url.json", json.dumps(origin))
    result = environment.check()
    assert (result.framework["name"], result.verdict) == ("solver-gpu", "fails")


def test_a_conda_package_whose_gpu_code_is_in_another(host):
    conda = Environment(host, "/conda", "conda")
    conda.conda_install("libsolver", "2.0", {"lib/libsolver.so": kernels((), targets="sm_80")})
    module = Elf(needed=["libsolver.so"], rpath="$ORIGIN/../../..").to_bytes()
    files = below("lib/python3.11/site-packages", SOURCES | {"solver/_core.so": module})
    conda.conda_install("py-solver", "2.0", files)
    result = conda.check()
    assert result.outcome == (1, "fails", ["arch-unsupported"])
    assert result.framework["package"] == "py-solver"


@pytest.mark.parametrize("record", [b"", b"a.py,sha256=0,1\nsolv", b"a.py,,1\n", bytes(99), None])
def test_a_damaged_record_is_named_and_the_package_still_judged(environment, record):
    path = add(environment, {"_core.so": BROKEN}) + "/RECORD"
    environment.host.path(path).unlink()
    if record is not None:
        environment.host.write(path, record)
    result = environment.check()
    assert result.outcome == (1, "fails", ["library-missing", "package-conflict"])
    assert path in result.faults[1]["message"]


@pytest.mark.parametrize("content", [STATIC[:300], b"", bytes(len(STATIC))])
def test_a_damaged_binary_is_named_and_the_rest_still_judged(environment, content):
    add(environment, {"_core.so": STATIC, "_more.so": STATIC})
    install(environment, "other", "1", {"other/a.so": STATIC, "other/script.so": "INPUT(a.so)"})
    environment.host.write(f"{environment.site}/other/a.so", content)
    result = environment.check()
    assert result.outcome == (0, "gpu", ["library-corrupt"])
    assert "/other/a.so " in result.faults[0]["message"]
    environment.host.write(f"{environment.site}/solver/_core.so", content)
    result = environment.check()
    assert (result.status, result.faults[0]["subjects"]) == (1, ["_core.so"])


def test_a_gate_does_not_pass_on_an_empty_target(environment):
    result = environment.check("--gpu", "T4")
    assert result.status == 2 and "nothing to check in /env" in result.json["error"]


def test_a_package_that_opens_the_driver_itself_is_known_by_its_name(environment):
    files = below("pool", {"__init__.py": IMPORTS, "_core.so": Elf(needed=["liba.so"]).to_bytes()})
    install(environment, "pool-cu12", "1.0", files)
    assert environment.check().outcome == (1, "fails", ["library-missing"])


def test_a_wheel_of_libraries_is_judged_through_what_links_it(environment):
    install(
        environment, "state-cu12", "1", {"state/lib/libstate.so.1": kernels((), targets="sm_90")}
    )
    add(environment, {"_core.so": kernels(("libstate.so.1",), rpath="$ORIGIN/../state/lib")})
    assert environment.check().outcome == (0, "gpu", [])


def test_a_plug_in_gets_the_libraries_of_the_package_that_it_extends(environment):
    core = Elf(soname="libcore.so").to_bytes()
    install(environment, "sim", "1", {"sim/__init__.py": "#", "sim/lib/libcore.so": core})
    install(environment, "sim-gpu", "1", {"sim/lib/plugins/libgpu.so": kernels(("libcore.so",))})
    assert environment.check().outcome == (0, "gpu", [])


def test_a_module_outranks_a_larger_library_for_other_programs(environment):
    add(environment, {"ops.so": STATIC, "libfor_compilers.so": BROKEN + bytes(9000)}, code="#")
    assert environment.check().outcome == (0, "gpu", [])


def test_code_for_the_gpu_in_only_a_few_kernels_decides_nothing(environment):
    code = fatbin("sm_70") * 3 + fatbin("sm_90")
    add(environment, {"_core.so": with_section(PLAIN, ".nv_fatbin", code)})
    verdicts = [environment.check("--gpu", gpu).verdict for gpu in ("V100", "H100", "A100")]
    assert verdicts == ["gpu", "unknown", "fails"]


def test_a_package_that_carries_nvidias_library_is_no_wheel_of_nvidias(environment):
    files = {"libsolve.so": BROKEN, "libcudart.so.12": nvidia.library("libcudart.so.12")}
    add(environment, files, code='open_library("solve")')
    assert environment.check().verdict == "fails"


def test_a_file_with_more_tags_is_no_module_of_that_name(environment):
    builds = {f"_core.cu{n}.{EXTENSION}": kernels((f"libcudart.so.{n}",)) for n in (12, 13)}
    environment.host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    add(environment, builds, code="sys.modules['solver._core'] = pick()\n" + IMPORTS)
    assert environment.check().outcome == (0, "gpu", [])


def test_kernels_for_exact_gpus_leave_the_verdict_to_the_library_that_they_link(environment):
    core = kernels(("libops.so",), targets="sm_90a", rpath="$ORIGIN")
    add(environment, {"_core.so": core, "libops.so": STATIC})
    assert environment.check().verdict == "gpu"
    add(environment, {"_core.so": kernels((), targets="sm_90a")})
    assert environment.check().verdict == "fails"


def test_a_cuda_back_end_beside_a_vulkan_one_is_only_in_doubt(environment):
    add(environment, {"libmodel-cuda.so": BROKEN, "libmodel-vulkan.so": PLAIN}, code="#")
    assert environment.check().outcome == (0, "unknown", ["library-missing"])


@pytest.mark.parametrize(("name", "status"), [("_core.so", 1), ("libjpeg.so.8", 0)])
def test_a_lost_file_is_named(environment, name, status):
    add(environment, {"_core.so": STATIC, "_more.so": STATIC, "libjpeg.so.8": PLAIN})
    environment.host.path(f"{environment.site}/solver/{name}").unlink()
    result = environment.check()
    assert result.status == status
    assert result.finding("package-conflict")["message"].endswith(f"/solver/{name}")


def test_a_record_that_lists_only_itself_is_named(environment):
    folder = install(environment, "solver", "1", {})
    environment.host.add(environment.site, below("solver", {"__init__.py": "#", "_a.so": STATIC}))
    assert f"{folder}/RECORD" in environment.check().finding("package-conflict")["message"]


def test_builds_for_each_cuda_are_alternatives_of_the_plain_one(environment):
    environment.host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    newer = kernels(("libcudart.so.13",))
    add(environment, {"hook.so": newer + bytes(99), "hook_cu12.so": kernels()}, code="#")
    assert environment.check().outcome == (0, "gpu", [])


def test_optional_alternatives_draw_a_warning_only_where_none_loads(environment):
    environment.host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12))
    files = {"_core.so": STATIC, "fft1.so": kernels(("libcufft.so.12",))}
    add(environment, files | {"fft2.so": kernels(("libcufft.so.11",))})
    assert environment.check().codes == []
    add(environment, files | {"fft2.so": kernels(("libcufft.so.10",))})
    assert environment.check().outcome == (0, "gpu", ["cuda-major-mismatch"])


@pytest.mark.parametrize(("name", "verdict"), [("link-cu12", "gpu"), ("link", "unknown")])
def test_another_top_package_of_its_wheel_is_an_extra(environment, name, verdict):
    files = {"link/__init__.py": IMPORTS, "link/_core.so": PLAIN, "link_extra/ops.so": BROKEN}
    install(environment, name, "1", files)
    result = environment.check()
    assert (result.status, result.verdict) == (0, verdict)


def test_bindings_need_the_library_that_they_are_named_after(environment):
    install(environment, "cuda-pathfinder", "1.5", {})
    files = below("bound", {"__init__.py": "from . import nccl", "nccl.so": PLAIN})
    install(environment, "bound", "1", files, "cuda-pathfinder>=1.5")
    assert environment.check().finding("library-missing")["subjects"] == ["libnccl.so.2"]
    library = {"nvidia/nccl/lib/libnccl.so.2": nvidia.library("libnccl.so.2")}
    install(environment, "nvidia-nccl-cu12", "2.27", library)
    assert environment.check().outcome == (0, "gpu", [])
