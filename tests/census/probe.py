"""Run by the environment's Python: probe.py RECORD STATEMENTS. Records how they ended."""

import json
import os
import sys
import traceback


def main():
    record, statements = sys.argv[1:]
    del sys.argv[1:], sys.path[0]
    error = None
    try:
        exec(statements, {"__name__": "__main__"})  # noqa: S102
    except BaseException:  # noqa: BLE001
        error = traceback.format_exc()
    with open("/proc/self/maps") as maps:
        mapped = {line[line.index("/") :].rstrip() for line in maps if "/" in line}
    with open(record, "w") as file:
        json.dump({"error": error, "mapped": sorted(mapped)}, file)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # with no GPU, some libraries crash as they shut down


if __name__ == "__main__":
    main()
