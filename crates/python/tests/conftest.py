import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rhogap
from rhogap import ldm

DATA = Path(__file__).parents[2] / "gp-core/tests/reference"


@pytest.fixture(scope="session")
def data():
    return DATA


@pytest.fixture(scope="session")
def samples():
    table = np.loadtxt(DATA / "samples.csv", delimiter=",", skiprows=1)
    return table[:, :2], table[:, 2], table[:, 3]


@pytest.fixture(scope="session")
def given():
    """An unfitted model with the reference's hyperparameters."""
    values = json.loads((DATA / "hyperparameters.json").read_text())
    return lambda: rhogap.ControlAffineGP(0.0, 20.0, plain=True, hyperparameters=values)


@pytest.fixture
def paper(given, samples):
    return given().fit(*samples)


@pytest.fixture(scope="session")
def pendulum():
    """A default fit of ẍ = −9 sin x − ẋ + 4u."""
    random = np.random.default_rng(0)
    x, u = random.uniform(-1.5, 1.5, (400, 2)), random.uniform(-2, 2, 400)
    y = -9 * np.sin(x[:, 0]) - x[:, 1] + 4 * u + random.normal(0, 0.05, 400)
    return rhogap.ControlAffineGP().fit(x, u, y)


@pytest.fixture(scope="session")
def task():
    return rhogap.Task("0.5*sin(t)", duration=2, gain=10, lambda_=5, rate=500, bound="union")


@pytest.fixture(scope="session")
def command():
    """Runs the installed `rhogap`, and gives its output."""

    def run(*arguments, status=0):
        program = Path(sys.executable).with_name("rhogap")
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout.decode()

    return run


@pytest.fixture(scope="session")
def grid_ldm():
    """For s′ = 1.2 s + 0.2 a + w, whose data has deviations 2 and 1."""
    density = ldm.Mixture([1], [[0, 0]], [np.diag([4, 1])])
    axes = [ldm.Axis(-5, 5, 100)], [ldm.Axis(-3, 3, 120)]
    return ldm.GridLDM(*axes, density, "1.2*x1 + 0.2*x2", threshold=4.6, disturbance=0.01)


@pytest.fixture(scope="session")
def transitions():
    """Samples of the same system."""
    state, action = np.random.default_rng(0).normal(0, [2, 1], (4000, 2)).T
    return state, action, 1.2 * state + 0.2 * action


@pytest.fixture(scope="session")
def learned(transitions):
    training = ldm.Training(components=2, width=32, steps=1500)
    return ldm.LearnedLDM.fit(*transitions, training=training)
