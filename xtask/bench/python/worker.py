"""Times jobs for the benchmark: one JSON request a line in, one JSON reply a line out.

A job is a function of a module in this folder. It takes its arguments by name, does whatever is
not to be timed, and returns the work: a function that gives the answer as a tuple of arrays.
"""

import importlib
import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

Work = Callable[[], tuple[Any, ...]]
clock = time.process_time if os.getenv("OMP_NUM_THREADS") == "1" else time.perf_counter


def best_time(work: Work, rule: dict[str, float]) -> tuple[float, tuple[Any, ...]]:
    """The rule of src/timing.rs."""
    start = clock()
    answer = work()
    best = spent = clock() - start
    runs = 1
    while spent < rule["budget"] or (runs < rule["runs"] and spent < rule["patience"]):
        batch = max(1, int(rule["shortest"] / best))
        start = clock()
        for _ in range(batch):
            work()
        elapsed = clock() - start
        best, spent, runs = min(best, elapsed / batch), spent + elapsed, runs + 1
    return best, answer


def serve(request: dict[str, Any]) -> dict[str, Any]:
    arguments = request["values"]
    for name, (path, shape) in request["arrays"].items():
        arguments[name] = np.fromfile(path, "<f8").reshape(shape)
    module, function = request["job"].split(".")
    work = getattr(importlib.import_module(module), function)(**arguments)
    seconds, answer = best_time(work, request["rule"])
    flat = np.concatenate([np.ravel(part) for part in answer])
    flat.astype("<f8").tofile(request["answer"])
    return {"seconds": seconds}


def main() -> None:
    # Whatever a library prints must not be taken for a reply.
    replies, sys.stdout = sys.stdout, sys.stderr
    blas = {
        f"{pool['internal_api']} ({pool.get('architecture')})"
        for pool in threadpool_info()
    }
    print(json.dumps({"blas": ", ".join(sorted(blas))}), file=replies, flush=True)
    for line in sys.stdin:
        try:
            reply = serve(json.loads(line))
        except Exception:  # noqa: BLE001 (the caller reports it, and goes on to the next suite)
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
