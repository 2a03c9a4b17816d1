"""`ongpu fix` on real broken environments: the real framework loads afterwards, and `undo` gives
back the same tree."""

import json
import subprocess
import sys

import onnxruntime_cases as ort
import pytest
import tensorrt_cases
import torch_cases
from census import repair, repair_cases, stacks
from census.repair import WORKS, manager_variables, tree
from census.repair_cases import CTRANSLATE2, ORT, Row
from harness.environments import Environment, uv
from harness.lab import ASSUMED_GPU
from harness.packages import CUDA_12, NUMPY_1, NUMPY_2
from harness.predict import ONGPU


def plain_venv(*requirements):
    """Made by the venv module and holding pip, so that pip is its manager."""

    def step(lab):
        subprocess.run([sys.executable, "-m", "venv", lab.environment.root], check=True)
        lab.environment.install(*requirements)

    return step


def conda_without_cudnn(lab):
    ort.conda(lab)
    remove = ["micromamba", "remove", "--yes", "--quiet", "--force", "--prefix"]
    packages = ["cudnn", "libcudnn", "libcudnn-dev"]
    history = lab.environment.root / "conda-meta/history"
    text = history.read_text()
    history.unlink()  # it is appended to, and a hard link to the original's
    history.write_text(text)
    subprocess.run([*remove, lab.environment.root, *packages], env=manager_variables(), check=True)


def false_link_in_conda(lab):
    (lab.environment.root / "lib/libcudnn.so.9").symlink_to(
        lab.originals.venv(*ort.CUDA_11).wheel_library("libcudnn.so.8")
    )


def borrowed(module, name):
    return next(case.steps for case in module.CASES if case.name == name)


ORT_118 = ("onnxruntime-gpu==1.18.0", NUMPY_1)
ORT_122 = ("onnxruntime-gpu==1.22.0", NUMPY_2)
CUDA_12_ALONE = ort.toolkit(cudnn=False)

REPAIRS = {
    "situation-1-uv-keep": ([*ort.SITUATION_1], "--prefer=keep"),
    "situation-1-uv-upgrade": ([*ort.SITUATION_1], "--prefer=upgrade"),
    "situation-1-pip-keep": ([plain_venv(*ORT_118), CUDA_12_ALONE], "--prefer=keep"),
    "situation-1-link-trick": ([ort.bare("1.18.0"), ort.link_cuda_12_as_11], "--prefer=upgrade"),
    "situation-2-conda-absent": ([conda_without_cudnn],),
    "situation-2-conda-files-gone": (borrowed(ort, "conda-no-cudnn"),),
    "situation-2-conda-off-path": (borrowed(ort, "conda-cudnn-off-path"), "--offline"),
    "situation-2-conda-false-link": ([conda_without_cudnn, false_link_in_conda],),
    "wheels-off-path-pip": ([plain_venv(*ORT_122, *CUDA_12)], "--offline"),
    "import-needs-cudart": ([ort.with_wheels("1.27.0")], "--offline"),
    "cudnn-parts-linked": ([ort.with_wheels("1.20.2")], "--offline"),
    "cpu-wheel-over-gpu-wheel": ([ort.with_wheels("1.22.0"), ort.install(ort.CPU_WHEEL)],),
    "cpu-wheel-pip": ([plain_venv(ort.CPU_WHEEL, NUMPY_2), ort.toolkit(cudnn=True)],),
    "numpy-2": ([*ort.healthy("1.18.0"), ort.install(NUMPY_2)],),
    "truncated-cublas": (borrowed(ort, "1.22.0-truncated-cublas"),),
    "cudnn-part-gone": ([*ort.healthy("1.22.0"), ort.remove("libcudnn_graph.so.9")],),
    "torch-no-nccl": (borrowed(torch_cases, "torch-2.5.1-no-nccl"),),
    "torch-old-nvjitlink": (
        borrowed(torch_cases, "torch-2.5.1-old-nvjitlink-on-path"),
        "--offline",
    ),
    "torch-old-cudnn-on-path": (
        borrowed(torch_cases, "torch-2.11.0-old-cudnn-on-path"),
        "--offline",
    ),
    "tensorrt-cudnn-9": (borrowed(tensorrt_cases, "tensorrt-cudnn-9"),),
    "tensorrt-tarball-off-path": (borrowed(tensorrt_cases, "tensorrt-tarball-off-path"),),
}


def ongpu(lab, *arguments):
    own = lab.sandbox.variables
    lab.sandbox.variables = manager_variables() | own
    done = lab.sandbox.run([ONGPU, *arguments, lab.environment.root, "--yes", "--json"])
    lab.sandbox.variables = own
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def works(lab):
    return lab.observe(assume_gpu=True).outcome == "gpu"


@pytest.mark.parametrize("name", REPAIRS)
def test_fix_and_undo(lab, name):
    steps, *options = REPAIRS[name]
    for step in steps:
        step(lab)
    assert not works(lab)
    before = tree(lab.environment.root)

    assert ongpu(lab, "fix", *ASSUMED_GPU, *options)["outcome"] == "applied"
    assert works(lab)
    assert ongpu(lab, "fix", *ASSUMED_GPU, *options)["outcome"] == "not-needed"

    ongpu(lab, "undo")
    assert tree(lab.environment.root) == before


def test_a_uv_project_stays_repaired_after_a_sync(lab):
    project = lab.folder / "project"
    project.mkdir()
    dependencies = json.dumps(ORT_122)
    (project / "pyproject.toml").write_text(
        f'[project]\nname = "app"\nversion = "1"\nrequires-python = "==3.11.*"\n'
        f"dependencies = {dependencies}\n"
    )
    sync = ("sync", "--project", project, "--python", sys.executable)
    uv(*sync)
    lab.environment = Environment(project / ".venv")
    CUDA_12_ALONE(lab)
    assert not works(lab)
    ongpu(lab, "fix", *ASSUMED_GPU)
    uv(*sync)
    assert works(lab)


def test_install_into_an_empty_environment(lab):
    lab.use_venv()
    before = tree(lab.environment.root)
    report = ongpu(lab, "install", "onnxruntime", "--gpu", "T4", "--driver", "535.104.05")
    assert [entry["cuda"][:2] for entry in report["frameworks"]] == ["12"]
    assert works(lab)
    ongpu(lab, "undo")
    assert tree(lab.environment.root) == before


def follow(lab, case, **fields):
    """Nothing may get worse, whatever else the test asks."""
    row = Row(case, **fields)
    course = repair.follow(row, repair.build(row, lab.environment.root), trusts_trees=True)
    assert (course.worse, course.new_complaints, course.restored) == ([], [], True), course.reason
    return course


def test_a_systems_cudnn_does_not_join_a_wheels(lab):
    row = Row(CTRANSLATE2.case("4.6", f"{stacks.TORCH_28} ctranslate2==4.6.0 faster-whisper"))
    scene = repair.build(row, lab.environment.root)
    lab.add_toolkit("13.0", (stacks.cu13("cudnn-cu13"), stacks.cu13("cublas")), cudnn=True)
    scene.sandbox = lab.sandbox
    checks = "cudnn = ctypes.CDLL('libcudnn.so.9'); exit(cudnn.cudnnOpsVersionCheck() != 0)"
    program = [scene.environment.python, "-B", "-c", f"import ctypes, ctranslate2, torch; {checks}"]
    assert repair.ongpu(row, scene, "fix", *ASSUMED_GPU)["outcome"] == "not-needed"
    named = repair.ongpu(row, scene, "fix", "--framework=ctranslate2", *ASSUMED_GPU)
    assert named["outcome"] == "applied", named
    assert scene.sandbox.run(program).returncode == 0


def test_a_whole_stack_moves_for_an_old_driver(lab):
    course = follow(lab, repair_cases.WHOLE_STACK, driver=repair_cases.OLD_DRIVER)
    assert {"torch-2.10.0", "torchaudio-2.10.0", "torchcodec-0.10.0"} <= course.packages
    assert not [name for name in course.packages if "_cu13" in name]
    for module in ("torch", "torchvision", "torchaudio", "torchcodec"):
        assert course.after[module] == WORKS


def test_a_p100_gets_the_nearest_torch(lab):
    course = follow(
        lab, stacks.TORCH.case("p100", stacks.TORCH_28, gpu="P100"), shares_wheels=False
    )
    assert "torch-2.7.1" in course.packages and course.after["torch"] == WORKS


def test_whisper_beside_torch_keeps_its_cpu_onnxruntime(lab):
    course = follow(lab, CTRANSLATE2.case("whisper", f"{stacks.TORCH_216} faster-whisper==1.2.1"))
    assert course.after["ctranslate2"] == WORKS
    assert not [name for name in course.packages if "onnxruntime_gpu" in name]


def test_insightface_does_not_bring_the_cpu_wheel_back(lab):
    row = Row(
        ORT.case("rembg", "rembg[gpu] onnxruntime-gpu[cuda,cudnn]==1.22.0", "insightface==2.1")
    )
    scene = repair.build(row, lab.environment.root)
    plan = repair.ongpu(row, scene, "fix", *ASSUMED_GPU)["plan"]
    assert [step for step in plan if step["kind"] == "caution" and "insightface" in step["text"]]
    scene.environment.install("insightface")
    assert repair.state_of(row, scene, "onnxruntime-gpu") == WORKS


def test_check_tells_of_a_hook_for_another_ctranslate2(lab):
    lab.use_venv("ctranslate2==4.9.5", "nvidia-cublas-cu12==12.8.4.1")
    ongpu(lab, "fix", *ASSUMED_GPU)
    lab.environment.install("ctranslate2==4.9.4")
    report = lab.predict(assume_gpu=True).report
    assert "hook-inactive" in [finding["code"] for finding in report["findings"]]


def test_checks_first_command_suits_the_driver(lab):
    lab.use_venv("torch==2.8.0", "onnxruntime-gpu==1.27.0")
    check = [ONGPU, "check", "--json", "--gpu=T4", "--driver=570.86.15", lab.environment.root]
    (first, *_) = json.loads(lab.sandbox.run(check).stdout)["findings"][0]["commands"]
    assert "onnxruntime-gpu>=1.19,<1.27" in first and "nvidia-" not in first


@pytest.mark.parametrize(
    ("name", "hardware", "chosen"),
    [
        ("onnxruntime", ("--gpu=B200", "--driver=580.65.06"), "onnxruntime-gpu==1.28."),
        ("tensorrt", ("--gpu=V100",), "tensorrt-cu12==10.4."),
    ],
)
def test_install_plans_a_release_for_the_gpu(lab, name, hardware, chosen):
    plain_venv("pip")(lab)  # uv would build TensorRT's wheel, from NVIDIA's own index
    items = ongpu(lab, "install", name, "--dry-run", *hardware)["plan"][0]["items"]
    assert [item for item in items if item.startswith(chosen)], items
