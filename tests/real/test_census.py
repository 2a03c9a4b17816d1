"""The census's two smallest cases, observed anew, and the rules by which it grades."""

import pytest
from census import development
from census.kit import runs_on
from census.scene import build
from census.score import AGREE, FALSE_ALARM, FALSE_PASS, UNKNOWN, grade, score
from census.table import Package
from census.truth import FAILS, LOADS, UNCLEAR, Sighting, Truth, classify, observe

CASES = {case.name: case for case in development.CASES}
HEALTHY = Truth(Sighting(LOADS), healthy=True)
BROKEN = Truth(Sighting(FAILS), healthy=False)
MISSING = "libcudart.so.12: cannot open shared object"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mooncake-transfer-engine/on-path", Sighting(LOADS)),
        ("mooncake-transfer-engine/cuda13", Sighting(FAILS, MISSING)),
    ],
)
def test_check_agrees_with_the_real_import(name, expected, lab):
    scene = build(CASES[name], lab.environment.root)
    truth = observe(scene)
    assert truth == Truth(expected, healthy=expected.outcome == LOADS)
    result = score(scene, truth)
    assert result.grade == AGREE, result.said


@pytest.mark.parametrize(
    ("truth", "verdict", "error", "expected"),
    [
        (HEALTHY, "gpu", False, AGREE),
        (HEALTHY, "gpu", True, FALSE_ALARM),
        (HEALTHY, "cpu-fallback", False, FALSE_ALARM),
        (HEALTHY, "cpu-only", False, FALSE_ALARM),
        (HEALTHY, None, False, UNKNOWN),
        (BROKEN, "fails", True, AGREE),
        (BROKEN, "cpu-fallback", False, FALSE_PASS),
        (BROKEN, "gpu", True, FALSE_PASS),
        (BROKEN, "unknown", False, UNKNOWN),
    ],
)
def test_grades(truth, verdict, error, expected):
    report = {
        "frameworks": [{"name": "short", "package": "Some_Kernels", "verdict": verdict}]
        * bool(verdict),
        "findings": [{"level": "error", "code": "library-missing", "message": ""}] * error,
    }
    assert grade(report, int(error), Package("some-kernels", "", ""), truth).grade == expected


@pytest.mark.parametrize(
    ("error", "reached", "log", "expected"),
    [
        (None, True, f"an optional plug-in: {MISSING}", LOADS),
        ("RuntimeError: CUDA driver is a stub library", True, "", LOADS),
        ("RuntimeError: CUDA driver is a stub library", False, "", UNCLEAR),
        (f"ImportError: {MISSING}", False, "", FAILS),
        (None, False, f"using the CPU: {MISSING}", FAILS),
        (None, False, "", UNCLEAR),
        ("ModuleNotFoundError: No module named 'packaging'", True, "", UNCLEAR),
    ],
)
def test_only_a_loading_failure_counts_as_one(error, reached, log, expected):
    assert classify(error, reached, log).outcome == expected


def test_which_code_runs_on_an_h100():
    fitting = ["sm_90.cubin", "sm_90a.cubin", "sm_80.ptx"]
    others = ["sm_80.cubin", "sm_100.ptx", "sm_100f.cubin"]
    assert [code for code in fitting + others if runs_on(code, "H100")] == fitting
