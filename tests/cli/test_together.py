"""Several frameworks in one environment, several environments, and running processes."""

import shutil
import subprocess
import venv

import pytest
from support import nvidia, onnxruntime, torch
from support.environment import Environment
from support.host import SYSTEM_LIBRARIES
from support.ongpu import run
from support.tree import Tree, below


def verdicts(result):
    return {entry["name"]: entry["verdict"] for entry in result.json["frameworks"]}


def install_torch(environment, cudnn="9.10.2.21"):
    environment.install_toolkit_wheels()
    environment.install_cudnn_wheel(cudnn)
    metadata = environment.pip_install("torch", "2.8.0", torch.wheel(12, "2.8.0+cu128"))
    environment.host.write(f"{metadata}/METADATA", f"\nRequires-Dist: nvidia-cudnn-cu12=={cudnn}\n")


def test_importing_torch_first_supplies_onnxruntime(bare):
    install_torch(bare)
    assert verdicts(bare.check()) == {"onnxruntime": "cpu-fallback", "torch": "gpu"}
    assert verdicts(bare.check("--import-first", "torch")) == {"onnxruntime": "gpu", "torch": "gpu"}
    assert "import torch" in bare.check().finding("library-not-on-path")["unless"]


def test_the_order_that_works_is_named(healthy):
    """ONNX Runtime loads the system's cuDNN 9.10, which is too old for this torch."""
    install_torch(healthy, cudnn="9.19.0.56")
    result = healthy.check()
    assert (result.status, set(verdicts(result).values())) == (0, {"gpu"})
    finding = result.finding("import-order")
    assert (finding["framework"], finding["unless"]) == ("torch", ["import torch"])


def test_copies_that_serve_both_draw_no_warning(healthy):
    install_torch(healthy)
    assert healthy.check().codes == []


def test_a_fault_of_the_machine_is_one_finding(image, stack):
    image.boot()
    install_torch(stack)
    finding = stack.check().finding("driver-missing")
    assert finding["frameworks"] == ["onnxruntime", "torch"]


def test_all_says_what_a_driver_would_break(host):
    host.add(SYSTEM_LIBRARIES, nvidia.toolkit(12) | nvidia.cudnn())
    old = Environment(host, "/root/.virtualenvs/old")
    old.pip_install("onnxruntime-gpu", "1.22.0", onnxruntime.gpu_wheel())
    new = Environment(host, "/root/miniconda3/envs/new", "conda")
    new.pip_install("onnxruntime-gpu", "1.27.0", onnxruntime.gpu_wheel(13))
    new.host.add(f"{new.prefix}/lib", nvidia.toolkit(13) | nvidia.cudnn("9.19.0", 13))
    Environment(host, "/root/project/.venv")
    result = host.check("--all", "--driver", "550.54.14")
    assert {entry["target"]: entry["verdict"] for entry in result.json["frameworks"]} == {
        old.prefix: "gpu",
        new.prefix: "cpu-fallback",
    }
    assert result.finding("driver-too-old")["target"] == new.prefix


def test_a_fault_of_the_machine_is_spelled_out_for_one_target(image, stack):
    image.boot()
    other = Environment(image, "/other")
    other.pip_install("onnxruntime-gpu", "1.22.0", onnxruntime.gpu_wheel())
    text = run("check", "--root", image.root, stack.prefix, other.prefix).out
    assert text.count("error[driver-missing]") == 1
    assert "see driver-missing above, under /env" in text
    targets = [finding["target"] for finding in image.check(stack.prefix, other.prefix).faults]
    assert targets == [stack.prefix, other.prefix]


def test_all_names_an_environment_whose_python_is_gone(host):
    broken = Environment(host, "/root/.virtualenvs/broken")
    broken.pip_install("onnxruntime-gpu", "1.22.0", onnxruntime.gpu_wheel())
    Environment(host, "/root/.virtualenvs/unrelated")
    host.path("/usr/local/bin/python3").unlink()
    assert host.check("--all").finding("path-unreadable")["target"] == broken.prefix


def test_all_says_so_where_it_finds_nothing(host):
    Environment(host, "/root/.virtualenvs/unrelated")
    result = run("check", "--all", "--root", host.root)
    assert result.status == 2 and "--all found nothing to check" in result.out


def test_pid_follows_a_process_that_has_changed_its_folder(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    command = ["env/bin/python", "-c", "import os; os.chdir('/'); print(flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env={"PWD": str(tmp_path)}, **pipes) as kernel:
        kernel.stdout.readline()
        result = run("check", "--pid", str(kernel.pid), "--gpu", "T4", "--json")
        kernel.communicate(b"\n")
    assert result.json["targets"][0]["path"] == str(tmp_path / "env")


def test_pid_takes_the_file_that_has_replaced_the_running_one(tmp_path):
    program = shutil.copy("/bin/cat", tmp_path / "cat")
    with subprocess.Popen([program], stdin=subprocess.PIPE) as process:
        program.unlink()
        shutil.copy("/bin/cat", program)
        result = run("check", "--pid", str(process.pid), "--gpu", "T4", "--json")
    assert result.framework["target"] == str(program)


def test_pid_takes_the_environment_and_variables_of_the_process(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (site,) = (tmp_path / "env").glob("lib/python*/site-packages")
    files = onnxruntime.with_plain_names(onnxruntime.gpu_wheel(11, 8))
    libraries = below("libraries", nvidia.toolkit(11) | nvidia.cudnn("8.9.6", 11))
    Tree(tmp_path).add(str(site.relative_to(tmp_path)), files)
    Tree(tmp_path).add("", libraries)
    command = [tmp_path / "env/bin/python", "-c", "print(flush=True); input()"]
    variables = {"LD_LIBRARY_PATH": str(tmp_path / "libraries")}
    with subprocess.Popen(
        command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as kernel:
        kernel.stdout.readline()
        result = run("check", "--pid", str(kernel.pid), "--gpu", "T4", "--json")
        kernel.communicate(b"\n")
    assert (result.framework["target"], result.verdict) == (str(tmp_path / "env"), "gpu")
    assert result.library("libcudnn.so.8")["path"] == str(tmp_path / "libraries/libcudnn.so.8")


@pytest.mark.parametrize("arguments", [["abc"], ["99999999"], ["1", "--all"]])
def test_a_bad_pid_is_refused(arguments):
    result = run("check", "--json", "--pid", *arguments)
    assert result.status == 2 and result.json["error"]


def test_a_cause_is_an_error_only_for_those_that_it_harms(healthy):
    """ONNX Runtime 1.19 calls the part of cuDNN that torch does without."""
    healthy.host.path(f"{healthy.site}/onnxruntime_gpu-1.22.0.dist-info").rename(
        healthy.host.path(f"{healthy.site}/onnxruntime_gpu-1.19.0.dist-info")
    )
    healthy.pip_install("torch", "2.8.0", torch.wheel(12, "2.8.0+cu128"))
    healthy.host.path(f"{SYSTEM_LIBRARIES}/libcudnn_cnn.so.9").unlink()
    levels = {finding["framework"]: finding["level"] for finding in healthy.check().faults}
    assert levels == {"onnxruntime": "error", "torch": "warning"}


def test_the_text_names_a_better_copy_although_nothing_fails_to_load(healthy):
    """Text output reads the other copies only once there is a finding."""
    healthy.host.add(SYSTEM_LIBRARIES, nvidia.cudnn("9.19.0", 13) | nvidia.component(13, "cublas"))
    folder = healthy.install_cudnn_wheel()
    text = run("check", "--root", healthy.host.root, healthy.prefix).out
    assert "[cuda-major-mismatch]" in text and f"is in {folder}" in text
