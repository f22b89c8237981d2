"""Errors on held-out runs of measured machines, beside SysIdentPy's and PySINDy's.

Run it with the folder of logs as its argument. It prints the table of docs/measured.md.

Each peer gets the settings, from a fixed list, that simulate the last fifth of its training data
best. It is then fitted to all of that data. All are judged at the instants of rhogap's replay.
"""

import itertools
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pysindy
import rhogap
from numpy.typing import NDArray
from scipy.signal import savgol_filter
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS
from sysidentpy.parameter_estimation import LeastSquares

Array = NDArray[np.float64]
Rows = NDArray[np.int64]


@dataclass
class Run:
    positions: Array
    inputs: Array

    def part(self, rows: slice) -> "Run":
        return Run(self.positions[rows], self.inputs[rows])


# From a run, the rows to start at and a number of steps, to positions by step, start and joint.
Simulator = Callable[[Run, Rows, int], Array]
Fitter = Callable[[list[Run]], Simulator]


@dataclass
class Machine:
    name: str
    dt: float
    training: list[Run]
    held_out: list[Run]
    horizon: float | None = None
    urdf: Path | None = None


def machines(data: Path) -> Iterator[Machine]:
    def read(name: str) -> Any:
        return np.genfromtxt(data / name, delimiter=",", names=True)

    def single(name: str, position: str) -> Run:
        log = read(name)
        return Run(log[position][:, None], log["u"][:, None])

    def arm(number: str, dt: float) -> Run:
        log = read(f"double_pendulum/trajectory_{number}.csv")
        times = np.arange(0, log["time"][-1], dt)
        even = [
            np.column_stack(
                [np.interp(times, log["time"], log[f"{kind}_meas{k}"]) for k in "12"]
            )
            for kind in ("pos", "tau")
        ]
        return Run(*even)

    disk = single("unbalanced_disk/disk.csv", "th")
    yield Machine(
        "Disk", 0.025, [disk.part(slice(28000))], [disk.part(slice(28000, None))]
    )
    first, second = (
        single(f"propeller/{n}.txt", "y") for n in ("identification", "validation")
    )
    yield Machine("Propeller", 0.01, [first], [second])
    training = [
        arm(number, 0.005) for number in ("00", "01", "02", "03", "04", "11", "12")
    ]
    held_out = [arm(number, 0.005) for number in ("05", "13")]
    urdf = data / "double_pendulum/double_pendulum.urdf"
    yield Machine("Double pendulum", 0.005, training, held_out, 0.5, urdf)


def narx(lags: int, degree: int, terms: int) -> Fitter:
    def fit(runs: list[Run]) -> Simulator:
        model = FROLS(
            ylag=lags,
            xlag=lags,
            n_terms=terms,
            order_selection=False,
            estimator=LeastSquares(),
            basis_function=Polynomial(degree=degree),
        )
        model.fit(X=runs[0].inputs, y=runs[0].positions)

        def simulate(run: Run, starts: Rows, steps: int) -> Array:
            rows = slice(starts[0] - lags + 1, starts[0] + steps + 1)
            found = model.predict(X=run.inputs[rows], y=run.positions[rows][:lags])
            return np.asarray(found[lags - 1 :, None])

        return simulate

    return fit


def sindy(dt: float, window: int, library: str, threshold: float, delay: int) -> Fitter:
    def derivative(run: Run, order: int) -> Array:
        return np.asarray(savgol_filter(run.positions, window, 4, order, dt, axis=0))

    def states(run: Run) -> Array:
        return np.hstack([derivative(run, 0), derivative(run, 1)])

    def late(run: Run) -> Array:
        return run.inputs[np.maximum(np.arange(len(run.inputs)) - delay, 0)]

    def fit(runs: list[Run]) -> Simulator:
        joints = runs[0].positions.shape[1]
        terms = pysindy.PolynomialLibrary(3 if library == "cubic" else 2)
        if library != "cubic":
            angles, rest = list(range(joints)), list(range(joints, 3 * joints))
            waves = pysindy.FourierLibrary(1 if library == "waves" else 2)
            terms = pysindy.GeneralizedLibrary(
                [terms, waves], tensor_array=[[1, 1]], inputs_per_library=[rest, angles]
            )
        optimizer = pysindy.STLSQ(threshold=threshold, alpha=1e-6)
        model = pysindy.SINDy(optimizer=optimizer, feature_library=terms)
        rates = [np.hstack([derivative(run, 1), derivative(run, 2)]) for run in runs]
        model.fit(
            [states(run) for run in runs],
            t=dt,
            x_dot=rates,
            u=[late(run) for run in runs],
        )

        # PySINDy's own calls take a millisecond each, so its terms are read from their names.
        names = [name.replace("^", "**") for name in model.get_feature_names()]
        products = [
            name.replace("(1 ", "(1*").replace("(2 ", "(2*").split() for name in names
        ]
        formula = compile(
            "[" + ",".join("*".join(["one", *p]) for p in products) + "]", "", "eval"
        )
        coefficients = np.asarray(model.coefficients())

        def rate(x: Array, u: Array) -> Array:
            values = {f"x{k}": own for k, own in enumerate(x.T)}
            values |= {f"u{k}": own for k, own in enumerate(u.T)}
            known = {"sin": np.sin, "cos": np.cos, "one": np.ones(len(x))}
            return np.asarray((coefficients @ np.array(eval(formula, known, values))).T)

        some, pushes = states(runs[0])[::50], late(runs[0])[::50]
        np.testing.assert_allclose(
            rate(some, pushes), model.predict(some, u=pushes), atol=1e-6
        )

        def simulate(run: Run, starts: Rows, steps: int) -> Array:
            x, inputs = states(run)[starts], late(run)
            path = [x]
            for step in range(steps):
                u = 0.5 * (inputs[starts + step] + inputs[starts + step + 1])
                k1 = rate(x, u)
                k2 = rate(x + dt / 2 * k1, u)
                k3 = rate(x + dt / 2 * k2, u)
                x = x + dt / 6 * (k1 + 2 * k2 + 2 * k3 + rate(x + dt * k3, u))
                path.append(x)
            return np.array(path)[:, :, :joints]

        return simulate

    return fit


def candidates(machine: Machine) -> dict[str, list[Fitter]]:
    windows = [2 * round(seconds / machine.dt / 2) + 1 for seconds in (0.05, 0.15, 0.4)]
    delays = {round(seconds / machine.dt) for seconds in (0, 0.025, 0.05, 0.075)}
    sindies = itertools.product(
        sorted({max(window, 5) for window in windows}),
        ("cubic", "waves", "two waves"),
        (0.01, 0.3),
        [0] if machine.horizon else sorted(delays),
    )
    narxes = itertools.product((3, 6, 10), (1, 2, 3), (6, 12, 24))
    # A model has no more terms than its candidates, and the largest search would take minutes.
    narxes_tried = [
        narx(lags, degree, terms)
        for lags, degree, terms in narxes
        if (degree > 1 or terms <= 2 * lags) and (lags, degree) != (10, 3)
    ]
    return {
        "SysIdentPy": [] if machine.horizon else narxes_tried,
        "PySINDy": [sindy(machine.dt, *settings) for settings in sindies],
    }


def errors(simulate: Simulator, run: Run, rows: Rows, every: int | None) -> Array:
    """At the `rows` in a free run from the first, or else at the ends of horizons of `every` rows."""
    if every is None:
        path = simulate(run, rows[:1], rows[-1] - rows[0])[rows - rows[0], 0]
        return np.asarray(path - run.positions[rows])[1:]
    starts = np.arange(rows[0], rows[-1] - every + 1, every)
    return np.asarray(simulate(run, starts, every)[-1] - run.positions[starts + every])


def rms(parts: list[Array]) -> Array:
    return np.asarray(
        np.nan_to_num(np.sqrt(np.mean(np.vstack(parts) ** 2, axis=0)), nan=np.inf)
    )


def best(fitters: list[Fitter], machine: Machine) -> Simulator:
    cuts = [4 * len(run.inputs) // 5 for run in machine.training]
    early = [
        run.part(slice(cut)) for run, cut in zip(machine.training, cuts, strict=True)
    ]
    every = machine.horizon and round(machine.horizon / machine.dt)

    def score(fit: Fitter) -> float:
        simulate, parts = fit(early), []
        for run, cut in zip(machine.training, cuts, strict=True):
            rows = np.arange(cut, min(len(run.inputs), cut + 1500))
            parts.append(errors(simulate, run, rows, int(every) if every else None))
        return float(rms(parts).sum())

    return min(fitters, key=score)(machine.training)


def compare(machine: Machine) -> dict[str, Array]:
    model = rhogap.ControlAffineGP(urdf=machine.urdf).fit_log(
        np.vstack([run.positions for run in machine.training]),
        np.vstack([run.inputs for run in machine.training]),
        time=np.hstack(
            [machine.dt * np.arange(len(run.inputs)) for run in machine.training]
        ),
    )
    peers = {
        name: best(own, machine) for name, own in candidates(machine).items() if own
    }
    parts: dict[str, list[Array]] = {
        name: [] for name in ("Knowing nothing", "rhogap", *peers)
    }
    for run in machine.held_out:
        replay = model.replay(
            run.positions, run.inputs, dt=machine.dt, horizon=machine.horizon
        )
        rows = np.round(replay.time / machine.dt).astype(np.int64)
        every = round(replay.horizon / machine.dt) if replay.horizon else None
        step = every // (rows[1] - rows[0]) if every else 1
        measured = replay.measured[step::step]
        parts["rhogap"].append(replay.simulated[step::step] - measured)
        still = replay.measured[:-step:step] if every else measured.mean(axis=0)
        parts["Knowing nothing"].append(still - measured)
        for name, simulate in peers.items():
            parts[name].append(errors(simulate, run, rows, every))
    return {name: rms(own) for name, own in parts.items()}


def main() -> None:
    # Some of the peers' settings diverge, and are then simply not chosen.
    warnings.simplefilter("ignore")
    columns = ("rhogap", "SysIdentPy", "PySINDy", "Knowing nothing")
    print("| Machine |", " | ".join(columns), "|")
    print("| --- " * (1 + len(columns)) + "|")
    for machine in machines(Path(sys.argv[1])):
        found = compare(machine)
        cells = (
            ", ".join(f"{error:.3g}" for error in found.get(name, []))
            for name in columns
        )
        print(f"| {machine.name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
