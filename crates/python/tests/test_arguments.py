from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rhogap
from rhogap import ldm

POINTS = np.array([[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])


class ArrayLike:
    def __array__(self, dtype=None, copy=None):
        return POINTS.T.copy().T


@pytest.mark.parametrize(
    "points",
    [
        POINTS.tolist(),
        np.asfortranarray(POINTS),
        POINTS[::-1].copy()[::-1],
        np.repeat(POINTS, 2, axis=1)[:, ::2],
        np.frombuffer(b"\0" + POINTS.tobytes(), offset=1).reshape(3, 2),
        np.ma.masked_invalid(POINTS),
        memoryview(POINTS),
        ArrayLike(),
        *(POINTS.astype(dtype) for dtype in ["f2", "f4", ">f8", "g", "u1", "i8", "?", "O"]),
    ],
)
def test_any_layout_gives_the_same_answer(pendulum, points):
    assert_array_equal(pendulum.predict(points), pendulum.predict(POINTS))
    assert_array_equal(rhogap.fill_distance(points, [0, 2]), 1)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (3, 4), (6000,)])
def test_predictions_keep_the_points_shape(pendulum, shape):
    assert {np.shape(field) for field in pendulum.predict(np.zeros((*shape, 2)))} == {shape}


def fit(*rows, **choices):
    return rhogap.ControlAffineGP(**choices).fit(*(rows or (POINTS, [1, 2, 3], [1, 2, 3])))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda gp, task: gp.predict([1, 2, 3]), "last axis"),
        (lambda gp, task: gp.predict([0, np.nan]), "NaN"),
        (lambda gp, task: gp.predict([1j, 0]), "real"),
        (lambda gp, task: gp.predict(["1", "2"]), "real"),
        (lambda gp, task: gp.predict([[1, 2], [3]]), "points"),
        (lambda gp, task: gp.predict(np.ma.masked_equal(POINTS, 0)), "masked"),
        (lambda gp, task: gp.predict(np.array(["1", "2"], object)), "real"),
        (lambda gp, task: gp.predict(np.array([np.complex128(1j), 0], object)), "real"),
        (lambda gp, task: gp.predict(list(np.ma.masked_equal(POINTS, 0))), "masked"),
        (lambda gp, task: gp.add([0], 0, 0), "each state"),
        (lambda gp, task: gp.add([0, 0], np.inf, 0), "inf"),
        (lambda gp, task: gp.remove(400), "400"),
        (lambda gp, task: gp.remove(-1), "row"),
        (lambda gp, task: gp.certify(replace(task, gain=-1)), "gain"),
        (lambda gp, task: gp.certify(replace(task, duration=np.nan)), "duration"),
        (lambda gp, task: gp.certify(replace(task, rate=0)), "rate"),
        (lambda gp, task: gp.certify(replace(task, rate="fast")), "rate"),
        (lambda gp, task: gp.certify(replace(task, delta=2)), "delta"),
        (lambda gp, task: gp.certify(replace(task, disturbance=np.nan)), "disturbance"),
        (lambda gp, task: gp.certify(replace(task, tolerance=np.nan)), "tolerance"),
        (lambda gp, task: gp.certify(replace(task, bound="rkhs")), "norm_bound"),
        (lambda gp, task: gp.certify(replace(task, reference="sin(")), "reference"),
        (lambda gp, task: gp.certify(replace(task, reference=[], times=[])), "reference"),
        (lambda gp, task: gp.simulate(task, f=0, g=1, step=-1), "step"),
        (lambda gp, task: gp.select(task, 5, strategy="best"), "strategy"),
        (lambda gp, task: gp.gaps(task, axes=(0, 1)), "axes"),
        (lambda gp, task: gp.advise(task), "input_limit"),
        (lambda gp, task: rhogap.Controller(gp, task)(0, [1]), "states"),
        (lambda gp, task: rhogap.ControlAffineGP().predict([0]), "fit it first"),
        (lambda gp, task: rhogap.ControlAffineGP().fit_log([1, 2], [1, 2]), "dt"),
        (lambda gp, task: fit(POINTS, [1, 2], [1, 2, 3]), "u has 2"),
        (lambda gp, task: fit(np.empty((3, 0)), [1, 2, 3], [1, 2, 3]), "state"),
        (lambda gp, task: fit(kernel="rbf"), "matern32"),
        (lambda gp, task: fit(prior_f="x3"), "prior_f"),
        (lambda gp, task: fit(hyperparameters={"noise_sd": 1}), "hyperparameters"),
        (lambda gp, task: rhogap.fill_distance(POINTS, POINTS, 0), "M|m"),
        (lambda gp, task: rhogap.fill_distance_on_grid(POINTS, [[0]]), "2"),
        (lambda gp, task: ldm.solve([[0]], [[1]]), "successors"),
        (lambda gp, task: ldm.solve([[0]], [[0.5]]), "successor"),
        (lambda gp, task: ldm.solve([[0, 0]], [[0], [0]]), "actions"),
        (lambda gp, task: ldm.Mixture([1], [[0]], [[[-1]]]), "covariance"),
        (lambda gp, task: ldm.LearnedLDM.fit([0], [0], [[0, 0]]), "next_state"),
    ],
)
def test_bad_input_is_a_value_error_that_names_it(pendulum, task, call, message):
    with pytest.raises(ValueError, match=message) as raised:
        call(pendulum, task)
    assert type(raised.value) is ValueError and pendulum.rows == 400


def test_data_that_cannot_support_a_model_is_refused():
    x = np.random.default_rng(0).normal(size=200)
    with pytest.raises(rhogap.RefusedError, match="input"):
        fit(x, -2 * x, x)
    with pytest.raises(rhogap.RefusedError, match="too few"):
        ldm.LearnedLDM.fit(x[:9], x[:9], x[:9])


@pytest.mark.parametrize("kind", [rhogap.ControlAffineGP, ldm.LearnedLDM, ldm.GridLDM])
def test_missing_files_are_os_errors_and_damaged_ones_value_errors(kind, tmp_path):
    with pytest.raises(FileNotFoundError):
        kind.load(tmp_path / "model")
    (tmp_path / "model").write_text("{")
    with pytest.raises(ValueError, match="model"):
        kind.load(tmp_path / "model")


def test_other_faults_of_the_system_are_os_errors(pendulum, tmp_path):
    with pytest.raises(OSError, match="nowhere"):
        pendulum.save(tmp_path / "nowhere/model.json")
    with pytest.raises(FileNotFoundError):
        rhogap.ControlAffineGP().fit_log_files(tmp_path / "log.csv", position="q", input="u")
