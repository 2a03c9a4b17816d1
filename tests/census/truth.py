"""Really load a package, and say what happened."""

import dataclasses
import fnmatch
import hashlib
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness.environments import CACHE
from harness.sandbox import system_files

from census import kit
from census.scene import Scene
from census.stacks import COMPANIONS
from census.table import Package

PROBE = Path(__file__).with_name("probe.py")
LOADS, FAILS, NO_CODE, UNCLEAR = "loads", "fails", "no-code", "unclear"

LOADING_FAILURE = (
    r"[^\s:]+: cannot open shared object|undefined symbol: \S+|version `\S+' not found"
    r"|operator \S+ does not exist|compiled with different CUDA"
)
NO_GPU = re.compile(r"stub library|STUB_LIBRARY|[Ee]rror:? \(?34\b|no CUDA-capable device")
# What the packages take from the system: installing one of these changes the truth.
SYSTEM_LIBRARIES = ("libnuma.*", "libibverbs.*", "libmlx5.*", "libav*", "libsndfile.*", "libSM.*")


@dataclass(frozen=True)
class Sighting:
    outcome: str
    detail: str = ""


@dataclass(frozen=True)
class Truth:
    package: Sighting
    healthy: bool  # its companions load as well


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:300]


def classify(error: str | None, reached: bool, log: str, refusal: str = "") -> Sighting:
    """A failure counts only with the loader's or the package's own words for it."""
    failure = re.compile(f"{LOADING_FAILURE}|{refusal}" if refusal else LOADING_FAILURE)
    if error and (cause := failure.search(error)):
        return Sighting(FAILS, cause[0][:200])
    if reached and (not error or NO_GPU.search(error)):
        return Sighting(LOADS)
    if not reached and (cause := failure.search(log)):  # it logged that, and went on
        return Sighting(FAILS, cause[0][:200])
    return Sighting(UNCLEAR, last_line(error or f"{log}\nits GPU code was not reached"))


def load(scene: Scene, package: Package) -> tuple[Sighting, list[str]]:
    """Also returns the files that were in the process."""
    torch = scene.installed.get("torch")
    # Compiling torch's Python takes longer than the rest, so the cases of a run share that.
    bytecode = scene.environment.root.with_name(f"bytecode-{torch and torch.version}")
    sandbox = dataclasses.replace(
        scene.sandbox,
        cached=[kit.driver_folder()],
        variables=scene.sandbox.variables | {"PYTHONPYCACHEPREFIX": str(bytecode)},
    )
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "record.json")
        try:
            done = sandbox.run([scene.environment.python, PROBE, file, package.use])
        except subprocess.TimeoutExpired:
            return Sighting(UNCLEAR, "it ran out of time"), []
        log = done.stdout + done.stderr
        if file.exists():
            record = json.loads(file.read_text())
        else:
            record = {"error": f"{log.strip()} (status {done.returncode})", "mapped": []}
    reached = bool(fnmatch.filter(record["mapped"], package.binary))
    return classify(record["error"], reached, log, package.refusal), record["mapped"]


def observe(scene: Scene) -> Truth:
    package, gpu = scene.case.package, scene.case.gpu
    sighting, mapped = load(scene, package)
    if sighting.outcome != LOADS:
        return Truth(sighting, healthy=False)
    code = kit.device_code(scene.files_of(package.distributions).intersection(mapped))
    if code and not any(kit.runs_on(each, gpu) for each in code):
        return Truth(Sighting(NO_CODE, f"cuobjdump lists {' '.join(sorted(code))}"), healthy=False)
    for companion in COMPANIONS:
        if companion != package and companion.name in scene.installed:
            other, _ = load(scene, companion)
            if other.outcome != LOADS:
                outcome = UNCLEAR if other.outcome == UNCLEAR else LOADS
                return Truth(Sighting(outcome, f"{companion.name}: {other.detail}"), healthy=False)
    return Truth(sighting, healthy=True)


def remembered(scene: Scene, *, afresh: bool) -> Truth:
    """Observes again whenever the row, what it installs or the system's libraries change."""
    versions = sorted((name, each.version) for name, each in scene.installed.items())
    system = sorted(map(str, system_files(*SYSTEM_LIBRARIES)))
    companions = [each for each in COMPANIONS if each.name in scene.installed]
    key = hashlib.sha256(repr((scene.case, versions, system, companions)).encode()).hexdigest()
    file = CACHE / f"census/truth/{key[:32]}.json"
    if file.exists() and not afresh:
        stored = json.loads(file.read_text())
        return Truth(Sighting(**stored["package"]), stored["healthy"])
    truth = observe(scene)
    if truth.package.outcome != UNCLEAR:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(dataclasses.asdict(truth)))
    return truth
