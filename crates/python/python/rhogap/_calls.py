"""Running native work so that Ctrl-C ends the wait for it."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from . import _native

T = TypeVar("T")

# Below this many values, work is over before anyone could interrupt it.
FEW = 10_000

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.after_fork)


def stoppable(work: Callable[[_native.Stop], T]) -> T:
    """Waits for `work` in another thread, since signals reach only Python code.

    After an interrupt, work that reports progress stops at its next report. Other work
    runs to its end, and its answer is dropped.
    """
    stop = _native.Stop()
    if threading.current_thread() is not threading.main_thread():
        return work(stop)
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(stop))
        except BaseException as error:  # noqa: BLE001 (the waiting thread raises it)
            outcome.set_exception(error)

    try:
        threading.Thread(target=run, name="rhogap", daemon=True).start()
        # On Windows, only a wait that times out can be interrupted.
        while not wait([outcome], 0.1).done:
            pass
    finally:
        stop.set()
    return outcome.result()


def interruptible(work: Callable[[], T], size: int = FEW) -> T:
    """The same for work that can't be stopped, on `size` values."""
    return work() if size < FEW else stoppable(lambda _: work())
