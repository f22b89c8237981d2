"""The whole path: log a pendulum, fit, tune, export C, compile it, and let it drive the pendulum.

It needs a C compiler, `cc`.
"""

import argparse
import ctypes
import math
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np

import rhogap

RATE, SUBSTEPS, COUNT = 200, 10, 2 * math.pi / 2**14
# The state is a struct of the generated header, so a few lines of C own it.
BOARD = """#include "controller.h"
static controller_state state;
void start(void) { controller_init(&state); }
int step(const float *angle, float *torque) { return controller_step(&state, angle, torque); }
"""


class Pendulum:
    """ẍ = −9 sin x − ẋ + 4u, seen through an encoder. The fit never sees this equation."""

    def __init__(self) -> None:
        self.angle = self.speed = 0.0

    def read(self) -> float:
        return COUNT * round(self.angle / COUNT)

    def hold(self, torque: float) -> None:
        step = 1 / (RATE * SUBSTEPS)
        for _ in range(SUBSTEPS):
            self.angle += step * self.speed / 2
            self.speed += step * (-9 * math.sin(self.angle) - self.speed + 4 * torque)
            self.angle += step * self.speed / 2


def record(seconds: int) -> tuple[list[float], list[float]]:
    """Slow torques cover the states, and quick ones show that there is no resonance."""
    random, pendulum, angles = np.random.default_rng(0), Pendulum(), []
    slow = np.repeat(random.uniform(-1.5, 1.5, 2 * seconds), RATE // 2)
    quick = np.repeat(random.uniform(-1, 1, seconds * RATE // 4), 4)
    torques = (slow + quick).tolist()
    for torque in torques:
        angles.append(pendulum.read())
        pendulum.hold(torque)
    return angles, torques


def main(out: Path) -> None:
    gp = rhogap.ControlAffineGP().fit_log(*record(30), dt=1 / RATE)
    print(gp, end="\n\n")

    task = rhogap.Task("0.4*sin(2*t)*tanh(2*t)", duration=4, tolerance=0.02, input_limit=3)
    tuned = gp.tune(task)
    assert tuned, tuned.reason
    # Tuning leaves nothing to spare, and the code's tables and rounding add a little.
    task = replace(task, gain=tuned.gain, lambda_=tuned.lambda_, observer=tuned.observer)
    exported = gp.export(replace(task, tolerance=0.025), out, report=out / "report.html")
    assert exported, exported.reason
    print(exported, end="\n\n")

    (out / "board.c").write_text(BOARD)
    sources, library = [out / "board.c", out / "controller.c"], out.resolve() / "controller.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", *sources, "-lm", "-o", library], check=True)
    board, pendulum, torque, worst = ctypes.CDLL(str(library)), Pendulum(), ctypes.c_float(), 0.0
    board.start()
    for t in np.arange(4 * RATE) / RATE:
        worst = max(worst, abs(pendulum.angle - 0.4 * math.sin(2 * t) * math.tanh(2 * t)))
        flags = board.step(ctypes.byref(ctypes.c_float(pendulum.read())), ctypes.byref(torque))
        assert flags == 0, rhogap.Flags(flags)
        pendulum.hold(torque.value)
    assert worst <= exported.error[0]
    print(f"The compiled code tracked to {worst:.2g} rad. Its bound is {exported.error[0]:.2g}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/pendulum"), help="where to write")
    main(parser.parse_args().out)
