import copy
import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rhogap

FIELDS = ("mean_f", "mean_g", "sd_f", "sd_g", "cov_fg")


def test_the_posterior_matches_scipy(paper, data):
    expected = np.genfromtxt(data / "posterior.csv", delimiter=",", names=True)
    points = np.column_stack([expected["x1"], expected["x2"]])
    singly = [paper.predict(point) for point in points]
    for name in FIELDS:
        assert_allclose(getattr(paper.predict(points), name), expected[name], atol=2e-6)
        assert_allclose([getattr(one, name) for one in singly], expected[name], atol=2e-6)
    assert paper.log_marginal_likelihood == pytest.approx(-758.7895087, abs=1e-5)


def test_the_plain_fit_finds_the_maximum_and_its_values_can_be_given_back(samples):
    gp = rhogap.ControlAffineGP(prior_g=20, plain=True).fit(*samples)
    assert gp.log_marginal_likelihood == pytest.approx(-758.78892, abs=1e-3)
    again = rhogap.ControlAffineGP(prior_g=20, hyperparameters=gp.hyperparameters).fit(*samples)
    assert again.log_marginal_likelihood == pytest.approx(gp.log_marginal_likelihood)


@pytest.mark.parametrize("start", [0, 1, 150])
def test_added_and_removed_rows_give_the_batch_posterior(given, samples, start):
    rows = [column[::5] for column in samples]
    gp = given().fit(*(column[:start] for column in rows))
    for row in list(zip(*rows))[start:]:
        gp.add(*row)
    gp.remove(7)
    batch = given().fit(*(np.delete(column, 7, axis=0) for column in rows))
    assert gp.rows == 199
    assert_allclose(gp.predict(rows[0]), batch.predict(rows[0]), atol=1e-5)
    assert gp.log_marginal_likelihood == pytest.approx(batch.log_marginal_likelihood)


def test_an_added_outlier_raises_the_default_disturbance_for_good(pendulum, task):
    gp = copy.copy(pendulum)
    gp.add([0, 0], 0, 3.0)
    gp.remove(400)
    assert gp.certify(task).summary["disturbance"] == pytest.approx([3], abs=0.05)
    assert pendulum.certify(task).summary["disturbance"][0] < 0.3


def test_several_chains_match_a_dense_solve():
    random = np.random.default_rng(1)
    x, u, y, points = (random.normal(size=(rows, 2)) for rows in (30, 30, 30, 4))
    kernel = {"sd": 1, "lengthscales": np.ones(2)}
    values = [{"f": kernel, "g": [kernel] * 2, "noise_sd": 0.5}] * 2
    gp = rhogap.ControlAffineGP(hyperparameters=values).fit(x[:-1], u[:-1], y[:-1])
    with pytest.raises(ValueError):
        gp.add(x[-1], u[-1], [0, np.nan])
    gp.add(points[0], u[0], y[0])
    gp.add(x[-1], u[-1], y[-1])
    gp.remove(29)

    def k(a, b):
        return np.exp(-0.5 * ((a[:, None] - b) ** 2).sum(-1))

    weights = np.column_stack([np.ones(30), u])
    inverse = np.linalg.inv(k(x, x) * (weights @ weights.T) + 0.25 * np.eye(30))
    cross = k(points, x)[:, None] * weights.T
    means = (cross @ inverse @ y).transpose(0, 2, 1)
    spread = np.stack([np.eye(3) - cross @ inverse @ cross.transpose(0, 2, 1)] * 2, axis=1)
    sds = np.sqrt(np.diagonal(spread, axis1=2, axis2=3))
    expected = means[..., 0], means[..., 1:], sds[..., 0], sds[..., 1:]
    expected += spread[..., 0, 1:], spread[..., 1:, 1:]
    for copies in (1, 5):
        for found, wanted in zip(gp.predict([points] * copies), expected, strict=True):
            assert_allclose(found, np.stack([wanted] * copies), atol=1e-6, strict=True)


def test_models_pass_to_and_from_the_command(paper, command, data, tmp_path):
    paper.save(tmp_path / "ours.json")
    printed = json.loads(command("predict", tmp_path / "ours.json", data / "samples.csv", "--json"))
    points = np.loadtxt(data / "samples.csv", delimiter=",", skiprows=1)[:, :2]
    assert_allclose(printed["mean_g"], paper.predict(points).mean_g, atol=1e-6)

    flags = ["--state", "x1,x2", "--input", "u", "--target", "y", "--prior-g", 20, "--plain"]
    command("fit", data / "samples.csv", *flags, "--out", tmp_path / "its.json")
    ours = rhogap.ControlAffineGP(prior_g=20, plain=True)
    ours.fit_table_files(data / "samples.csv", state=["x1", "x2"], input="u", target="y")
    loaded = rhogap.ControlAffineGP.load(tmp_path / "its.json")
    assert_allclose(loaded.predict(points), ours.predict(points), atol=1e-6)


def test_the_demo_runs_and_its_log_fits_alike_from_arrays_and_files(command, tmp_path):
    demo = json.loads(command("demo", "--out", tmp_path, "--json"))
    assert demo["certified"] and demo["inside_tube"]
    log = np.genfromtxt(tmp_path / "pendulum-log.csv", delimiter=",", names=True)
    time, position, torque = log.dtype.names
    from_arrays = rhogap.ControlAffineGP().fit_log(log[position], log[torque], time=log[time])
    from_file = rhogap.ControlAffineGP().fit_log_files(
        tmp_path / "pendulum-log.csv", position=position, input=torque
    )
    assert_array_equal(from_arrays.predict([0.1, 0]), from_file.predict([0.1, 0]))
    assert from_file.summary["chains"][0]["median_g"] == pytest.approx(
        demo["fit"]["chains"][0]["median_g"]
    )


def test_the_command_keeps_its_exit_status(command):
    assert command("--version").split() == ["rhogap", rhogap.__version__]
    assert command("fit", status=2) == ""


def test_the_command_starts_without_numpy():
    script = "import sys, rhogap.__main__; assert 'numpy' not in sys.modules; from rhogap import *"
    subprocess.run([sys.executable, "-c", f"{script}; ldm.solve, Task"], check=True)
    assert "ControlAffineGP" in dir(rhogap) and not hasattr(rhogap, "nothing")
