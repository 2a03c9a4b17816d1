"""ongpu.check() and ongpu.require(), inside the process that they describe."""

import ast
import html
import shutil

import pytest
from installs import HARDWARE, ROOT, add_onnxruntime, broken_environment
from support import nvidia
from support.ongpu import PROGRAM, run, run_command
from support.tree import Tree

LIBRARIES = nvidia.toolkit(11) | nvidia.cudnn("8.9.6", 11)


class Kernel:
    def __init__(self, folder):
        self.prefix = broken_environment(folder / "<b>env&")
        self.libraries = str(folder / "libraries")
        Tree(folder).add("libraries", LIBRARIES)
        (self.site,) = self.prefix.glob("lib/python*/site-packages")
        shutil.copytree(ROOT / "python/ongpu", self.site / "ongpu")
        Tree(self.site).write("ongpu-0.dist-info/RECORD", "../../../bin/ongpu,,\n")
        (self.prefix / "bin/ongpu").symlink_to(PROGRAM)

    def execute(self, code, **variables):
        start = f"import ctypes, os, sys, ongpu\nHARDWARE = {HARDWARE}\n"
        return run_command([self.prefix / "bin/python", "-c", start + code], variables, self.prefix)

    def evaluate(self, expression, first="", **variables):
        code = f"{first}\nresult = ongpu.check(*HARDWARE)\nprint(ascii({expression}))"
        done = self.execute(code, **variables)
        assert (done.status, done.err) == (0, "")
        return ast.literal_eval(done.out)

    def verdict(self, first="", **variables):
        return self.evaluate("result.data['frameworks'][0]['verdict']", first, **variables)


@pytest.fixture
def kernel(tmp_path):
    return Kernel(tmp_path)


def test_the_interface_is_small(kernel):
    assert kernel.evaluate("ongpu.__all__") == ["NotOnGPU", "Result", "check", "require"]


def test_check_finds_what_the_command_finds(kernel):
    ok, truth, data = kernel.evaluate("(result.ok, bool(result), result.data)")
    command = run("check", kernel.prefix, *HARDWARE, "--json").json
    assert (ok, truth) == (False, False)
    assert (data["findings"], data["frameworks"]) == (command["findings"], command["frameworks"])


@pytest.mark.parametrize(
    ("locale", "words"), [("C", "will fall back"), ("ja_JP.UTF-8", "フォールバック")]
)
def test_a_notebook_shows_the_same_text_and_no_markup_from_a_name(kernel, locale, words):
    text, page = kernel.evaluate("(repr(result), result._repr_html_())", LANG=locale)
    assert words in text and str(kernel.prefix) in text
    inside = page.partition(">")[2].removesuffix("</pre>")
    assert "<" not in inside and html.unescape(inside) == text


def test_the_library_path_counts_as_it_was_at_the_start(kernel):
    assert (
        kernel.verdict("del os.environ['LD_LIBRARY_PATH']", LD_LIBRARY_PATH=kernel.libraries)
        == "gpu"
    )
    assert kernel.verdict(f"os.environ['LD_LIBRARY_PATH'] = {kernel.libraries!r}") == "cpu-fallback"


def test_other_variables_count_as_they_are_now(kernel):
    shown = "[v for v in ongpu.check('-v', *HARDWARE).data['targets'][0]['setup']['variables'] if 'CUDA' in v]"
    change = "os.environ['CUDA_VISIBLE_DEVICES'] = '0'; del os.environ['CUDA_HOME']"
    assert kernel.evaluate(shown, change, CUDA_HOME="/old") == ["CUDA_VISIBLE_DEVICES=0"]


def test_libraries_that_are_loaded_already_count(kernel):
    load = f"""
for _ in range(3):  # a library loads only after those that it needs
    for name in {list(LIBRARIES)}:
        try:
            ctypes.CDLL({kernel.libraries!r} + '/' + name)
        except OSError:
            pass
"""
    assert kernel.verdict(load) == "gpu"


def test_the_search_path_counts_as_it_is_now(kernel, tmp_path):
    add_onnxruntime(tmp_path / "vendored")
    needer = "result.data['frameworks'][0]['libraries'][0]['needed_by']"
    assert "/vendored/" in kernel.evaluate(needer, f"sys.path.insert(0, '{tmp_path}/vendored')")
    assert "/vendored/" not in kernel.evaluate(needer, f"sys.path.append('{tmp_path}/vendored')")


def test_require_raises_with_the_cause_and_imports_no_framework(kernel):
    code = "ongpu.require('onnxruntime', *HARDWARE); print('onnxruntime' in sys.modules)"
    failed = kernel.execute(code)
    assert (failed.status, failed.out) == (1, "")
    assert "ongpu.NotOnGPU: " in failed.err and "libcublasLt.so.11" in failed.err
    first = failed.err.partition("ongpu.NotOnGPU: ")[2].splitlines()[0]
    assert first == kernel.evaluate("result.data['findings'][0]['message']")
    passed = kernel.execute(code, LD_LIBRARY_PATH=kernel.libraries)
    assert (passed.status, passed.out, passed.err) == (0, "False\n", "")


def test_require_raises_for_a_framework_that_is_absent(kernel):
    assert "ongpu.NotOnGPU" in kernel.execute("ongpu.require('torch', *HARDWARE)").err


def test_require_only_warns_where_the_files_do_not_decide(kernel):
    hook = "import ctypes\nif False: ctypes.CDLL('libcudnn.so.8')\n"
    (kernel.site / "sitecustomize.py").write_text(hook)
    result = kernel.execute("ongpu.require('onnxruntime', *HARDWARE)")
    assert result.status == 0 and "RuntimeWarning" in result.err and "sitecustomize" in result.err


def test_a_job_that_cannot_be_done_is_no_verdict(kernel):
    last = kernel.execute("ongpu.require('torch', '--gpu=abacus')").err.splitlines()[-1]
    assert last.startswith("RuntimeError: ongpu: ") and "abacus" in last


def test_a_program_in_place_of_the_process(kernel):
    (kernel.prefix / "job.py").write_text("import os\nimport absent\n")
    for target in ("job.py", "-m job"):
        code = f"print(ongpu.check(*HARDWARE, program={target!r}).data['findings'][0]['line'])"
        assert kernel.execute(code).out == "2\n"
