"""rhogap's own Python package. `load` must be the first job."""

import copy
import importlib
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from with_scipy import Array
from worker import Work, best_time

rhogap: Any = None


def load(folder: str) -> Work:
    global rhogap
    sys.path.insert(0, folder)
    rhogap = importlib.import_module("rhogap")
    return lambda: (0.0,)


def fit(x: Array, u: Array, y: Array) -> Work:
    gp = rhogap.ControlAffineGP(plain=True)
    return lambda: (gp.fit(x, u, y).log_marginal_likelihood,)


def predict(
    points: Array, x: Array, u: Array, y: Array, kernels: Array, noise: float
) -> Work:
    f, g = ({"sd": sd, "lengthscales": [length]} for sd, length in kernels)
    given = {"f": f, "g": [g], "noise_sd": noise}
    gp, [point] = rhogap.ControlAffineGP(hyperparameters=given).fit(x, u, y), points

    def work() -> tuple[float, ...]:
        at = gp.predict(point)
        return at.mean_f, at.mean_g, at.sd_f**2, at.sd_g**2

    return work


def features(budget: float, **inputs: Any) -> Work:
    """The answer is the seconds and one figure for each feature, timed beforehand."""
    rule = {"budget": budget, "runs": 1, "patience": 0, "shortest": 2e-4}
    answer = []
    for work in works(**inputs):
        seconds, figure = best_time(work, rule)
        answer += [seconds, figure]
    return lambda: (answer,)


def works(
    table: Array,
    log: Array,
    steps: Array,
    points: Array,
    energy: Array,
    successor: Array,
    duration: float,
) -> Iterator[Callable[[], Any]]:
    """In the order of src/suites/python/features.rs."""
    gp = rhogap.ControlAffineGP()
    yield lambda: gp.fit_log(log[:, 0], log[:, 1], dt=0.01).rows
    yield lambda: gp.fit(table[:, :2], table[:, 2], table[:, 3]).log_marginal_likelihood
    yield lambda: gp.predict(points).mean_g[0]
    updated, origin = copy.copy(gp), np.zeros(2)

    def add_and_remove() -> Any:
        updated.add(origin, 1.0, 4.0)
        updated.remove(len(table))
        return updated.rows

    yield add_and_remove

    limits = {"tolerance": 0.02, "input_limit": 5}
    task = rhogap.Task(
        "0.5*sin(t)", duration=duration, gain=10, lambda_=5, rate=500, **limits
    )
    yield lambda: gp.certify(task).error[0]
    yield lambda: gp.tune(task).error[0]
    yield lambda: gp.simulate(task, f="-9*sin(x1)-x2", g=4).error[0]
    control, state = rhogap.Controller(gp, task), np.array([0.2, 0.4])
    yield lambda: control(0.5, state)[0]
    yield lambda: gp.gaps(task).summary["functions"][0]["fill_distance"][0]
    yield lambda: gp.advise(task, rows=16).inputs[0, 0]
    yield lambda: gp.select(task, 50).verdict.error[0]

    yield lambda: rhogap.fill_distance(table[:, :2], points)[0]
    following = successor.astype(np.int64)
    yield lambda: rhogap.ldm.solve(energy, following)[0, 0]
    training, learned = rhogap.ldm.Training(components=4, steps=500, level=0.9), []

    def learn() -> Any:
        learned.append(rhogap.ldm.LearnedLDM.fit(*steps.T, training=training))
        return learned[0].threshold()

    yield learn
    yield lambda: learned[0].score(points[:, :1], points[:, 1:]).energy[0]
    correct, pair = learned[0].filter(), np.array([[0.1], [3.0]])
    yield lambda: correct(pair[0], pair[1]).action[0]

    raw = rhogap.ControlAffineGP().fit_log(log[:, 0], log[:, 1], dt=0.01)
    loop = {"gain": 10, "lambda_": 5, "rate": 500, "delay": 0, "extrapolate": True}
    sampled = rhogap.Task("0.5*sin(t)", duration=duration, **loop)
    with tempfile.TemporaryDirectory() as folder:
        yield lambda: raw.export(sampled, folder).error[0]
    stepper, position = rhogap.Controller(raw, sampled), np.array([0.01])
    yield lambda: stepper.monitored_step(position)[0][0]
    later = {"q": log[:, 0], "u": log[:, 1]}
    yield lambda: raw.check(later, dt=0.01).summary["chains"][0]["rmse"]
    yield lambda: raw.replay(log[:, 0], log[:, 1], dt=0.01).error[0]

    regressor, at = rhogap.GaussianProcessRegressor(), points[:, [0, 1, 0]].copy()
    yield lambda: regressor.fit(table[:, :3], table[:, 3]).predict(at[:1])[0]
    yield lambda: sum(part[0] for part in regressor.predict(at, return_std=True))
    yield lambda: regressor.band()(at).upper[0]
    row = np.zeros((1, 3)), np.zeros(1)
    yield lambda: copy.copy(regressor).partial_fit(*row).predict(at[:1])[0]
