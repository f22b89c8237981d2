import copy
import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rhogap

PLANT = {"f": "-9*sin(x1) - x2", "g": 4}


def test_a_verdict_is_the_commands(pendulum, task, command, tmp_path):
    pendulum.save(tmp_path / "model.json")
    changes = {"delay": 0.001, "disturbance": 0.2, "tolerance": 1, "input_limit": 9, "delta": 0.05}
    changes |= {"initial_error": [0.01, 0.02], "state_error": [0.001, 0.002]}
    flags = "--reference 0.5*sin(t) --duration 2 --gain 10 --lambda 5 --rate 500 --bound union"
    for name, value in changes.items():
        flags += f" --{name.replace('_', '-')} {','.join(map(str, np.ravel(value)))}"
    printed = json.loads(command("certify", tmp_path / "model.json", *flags.split(), "--json"))
    loaded = rhogap.ControlAffineGP.load(tmp_path / "model.json")
    verdict = loaded.certify(replace(task, **changes), report=tmp_path / "page.html")
    assert verdict and verdict.summary == printed
    assert "<svg" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_true_plant_stays_in_the_tube(pendulum, task):
    verdict, run = pendulum.certify(task), pendulum.simulate(task, **PLANT)
    slices = np.searchsorted(verdict.tube_times[1:-1], run.times)
    assert run and np.all(np.abs(run.errors) <= verdict.tube[slices])
    assert np.all(run.max_input <= verdict.max_input)
    assert_allclose(run.states[:, 0] - run.errors[:, 0], 0.5 * np.sin(run.times), atol=1e-12)
    assert verdict.tube_times[-1] == pytest.approx(2)


def test_no_is_a_false_verdict_with_infinite_bounds(pendulum, task):
    verdict = pendulum.certify(replace(task, rate=2))
    assert not verdict and not verdict.certified and verdict.reason
    assert np.isinf(verdict.error).all() and verdict.tube.shape == (0, 2)
    assert verdict.tube_times.size == 0


def test_tuned_gains_certify_the_tolerance(pendulum, task):
    wanted = replace(task, gain=None, lambda_=None, tolerance=0.02, rate="continuous")
    tuned = pendulum.tune(wanted)
    assert tuned and tuned.summary["rate_hz"] == np.inf
    assert pendulum.certify(replace(wanted, gain=tuned.gain, lambda_=tuned.lambda_))
    assert not pendulum.certify(replace(wanted, gain=tuned.gain / 2, lambda_=tuned.lambda_ / 2))


def test_the_controller_is_the_law_on_the_model_as_it_was(pendulum, task):
    gp, t, x = copy.copy(pendulum), 0.7, np.array([0.2, -0.1])
    times = np.linspace(0, 2, 200)
    control = rhogap.Controller(gp, task)
    by_points = rhogap.Controller(gp, replace(task, reference=0.5 * np.sin(times), times=times))
    at, error = gp.predict(x), x - 0.5 * np.array([np.sin(t), np.cos(t)])
    wanted = -0.5 * np.sin(t) - 10 * (5 * error[0] + error[1]) - 5 * error[1]
    gp.add(x, 1, 50)
    for law in (control, by_points, copy.deepcopy(control)):
        assert_allclose(law(t, x), [(wanted - at.mean_f) / at.mean_g], rtol=1e-4)


def test_the_law_from_positions_keeps_the_plant_in_its_tube(pendulum, task):
    encoder = replace(task, sensor_error=1e-4, delay=0)
    verdict, control = pendulum.certify(encoder), rhogap.Controller(pendulum, encoder)
    state, inputs = np.array([0.0, 0.5]), []
    for t in np.arange(0, 2, 0.002):
        assert abs(state[0] - 0.5 * np.sin(t)) <= verdict.error[0]
        inputs.extend(control.step([2e-4 * round(state[0] / 2e-4)]))
        for _ in range(10):
            acceleration = -9 * np.sin(state[0]) - state[1] + 4 * inputs[-1]
            state += 0.0002 * np.array([state[1], acceleration])
    assert verdict.forecast.error[0] <= verdict.error[0] < 0.1
    control.reset()
    assert_array_equal(control.step([0.0]), inputs[:1])
    with pytest.raises(ValueError, match="positions"):
        control(0.0, state)


def test_uneven_limits_bind_on_their_own_side(pendulum, task):
    assert pendulum.certify(replace(task, input_limit="-0.9:3"))
    assert not pendulum.certify(replace(task, input_limit="-3:0.9"))


def test_gaps_are_widest_where_the_reference_leaves_the_data(pendulum, task):
    gaps = pendulum.gaps(replace(task, reference="t^2"), at=1, axes=(1, 2))
    assert set(gaps.rho) == {"f", "g"} and gaps.times[np.argmax(gaps.rho["f"])] > 1.5
    assert list(gaps.maps) == ["t", "x1", "x2", "rho_f", "rho_g"]
    assert_array_equal(gaps.maps["t"], np.ones(81 * 81))


def test_advised_rows_tighten_the_bound(pendulum, task):
    wide = replace(task, reference="2*sin(t)", input_limit=20, disturbance=0)
    advice, gp = pendulum.advise(wide, rows=16), copy.copy(pendulum)
    for x, u in zip(advice.states, advice.inputs, strict=True):
        gp.add(x, u, -9 * np.sin(x[0]) - x[1] + 4 * u)
    assert gp.rows == 416 and gp.certify(wide).error[0] < pendulum.certify(wide).error[0]
    assert_allclose(np.diff(advice.sweep["t"]), 1 / 500)


def test_a_selection_is_the_model_of_its_rows(paper, given, samples, task):
    kept = paper.select(task, 20)
    expected = given().fit(*(column[kept.rows] for column in samples))
    assert_allclose(kept.model.predict(samples[0]), expected.predict(samples[0]), atol=1e-5)
    assert kept.whole.summary == paper.certify(task).summary


@pytest.mark.parametrize(
    ("band", "guarantee"), [({}, "unproven"), ({"bound": "rkhs", "norm_bound": 3}, "holds")]
)
def test_the_online_controller_learns_to_track_within_its_budget(band, guarantee):
    f, g = {"sd": 2, "lengthscales": [1]}, {"sd": 0.2, "lengthscales": [1]}
    values = {"f": f, "g": [g], "noise_sd": 0.01}
    empty = rhogap.ControlAffineGP(prior_g=2, hyperparameters=values).fit([], [], [])
    task = rhogap.Task("sin(t)", gain=20, tolerance=0.02, **band)
    control, x, errors = rhogap.OnlineController(empty, task, horizon=6.3, budget=30), 0.0, []
    for t in np.arange(0, 7, 0.005):
        errors.append(abs(x - np.sin(t)))
        [u] = control(t, x)
        rate = 3 * np.cos(x) + 2 * u
        if control.wants_measurement:
            assert control.learn(x, u, rate).outcome != "rejected"
        x += 0.005 * rate
    status = control.status
    # Without learning, the error would be 3/20.
    assert max(errors) < 0.02 and 0 < status.rows[0] <= 30 and status.measured < 100
    assert status.guarantee == guarantee and status.allowances == pytest.approx([0.4])
    assert "plausible" in control.learn(x, u, 100).reason
    control.forget()
    assert control.status.rows == [0] and empty.rows == 0
