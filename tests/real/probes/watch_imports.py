"""watch_imports.py SCRIPT|-m MODULE [ARGUMENT...]: runs it, then lists its compiled modules."""

import atexit
import os
import runpy
import sys


def list_compiled():
    for name, module in list(sys.modules.items()):
        path = vars(module).get("__file__") if isinstance(module, type(sys)) else None
        if isinstance(path, str) and path.endswith(".so") and "site-packages" in path:
            print("compiled module:", name, path, file=sys.__stderr__)
    # OpenCV takes its own out of sys.modules again.
    with open("/proc/self/maps") as maps:
        for path in {line.split()[-1] for line in maps if "site-packages" in line}:
            print("compiled module:", path, path, file=sys.__stderr__)


atexit.register(list_compiled)
if sys.argv[1] == "-m":
    del sys.argv[:2]
    sys.path[0] = os.getcwd()
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
else:
    del sys.argv[0]
    sys.path[0] = os.path.dirname(sys.argv[0])
    runpy.run_path(sys.argv[0], run_name="__main__")
