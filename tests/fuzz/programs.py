"""Seeds for Python programs: the scanner alone, and a whole check of each file of one."""

from collections.abc import Iterator
from pathlib import Path

from support import add_on, onnxruntime
from support.environment import Environment
from support.host import Host
from support.program import SESSION, notebook

SCRIPT = f"""\
#!/env/bin/python
import ctypes, glob, importlib, os, sys, onnxruntime as ort
from pathlib import Path
from lib import (Model as M, parts,)
os.environ["CUDA_VISIBLE_DEVICES"] = "0"; sys.path.insert(0, str(Path(__file__).parent / "src"))
for name in ("torch", f"l{{'ib'!s:>{{2}}}}"):
    try: importlib.import_module(name)
    except ImportError as error: continue
class A(M, metaclass=type):
    @staticmethod
    def go(a, /, *b, c=[x for x in "ab".split("a") if x], **d) -> int:
        global n
        while a[1:] and not c: break
        else: return lambda y=1: {{**d, "device": "cuda" if a else "cpu"}}
match sys.version_info[:2] >= (3, 9):
    case True: ctypes.CDLL(glob.glob("/env/*.so*")[-1], mode=os.RTLD_GLOBAL | 1)
with open(r'''x''') as f: s = {SESSION}
if __name__ == "__main__": A().go(*[1], **{{"c": 2}}); M().to("cuda")
"""
LIBRARY = """\
import sys, importlib.util
_import_structure = {"parts": ["Part"]}
def is_torch_available(): return importlib.util.find_spec("torch") is not None
if TYPE_CHECKING:
    from .parts import *
elif is_torch_available():
    import torch
def __getattr__(name): return getattr(importlib.import_module(".parts", __name__), name)
"""
NOTEBOOK = notebook("%env A=b\n!ls \\\n x\nx = !ls", "%%time\n import onnxruntime as ort", SESSION)


def programs(folder: Path) -> Iterator[tuple[str, str | bytes]]:
    host = Host(folder / "program")
    host.add_driver()
    environment = Environment(host)
    add_on.install_torch(environment)
    environment.pip_install("onnxruntime-gpu", "1.22.0", onnxruntime.gpu_wheel())
    files = {"lib/__init__.py": LIBRARY, "lib/parts.py": "class Model:\n  def __init__(s): pass\n"}
    environment.pip_install("lib", "1.0", files)
    host.add("/app", {"app.py": SCRIPT, "app.ipynb": NOTEBOOK})
    yield from (("python", body) for body in (SCRIPT, LIBRARY, SCRIPT.replace("\n", "\r\n")))
    yield "notebook", NOTEBOOK
    for name, body, target in (
        ("/app/app.py", SCRIPT, "app.py"),
        (f"{environment.site}/lib/__init__.py", LIBRARY, "app.py"),
        ("/app/app.ipynb", NOTEBOOK, "app.ipynb"),
    ):
        yield f"command program{name} check /app/{target} --python /env --root program", body
