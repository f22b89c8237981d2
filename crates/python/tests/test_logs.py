import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rhogap

LOGS = Path(__file__).parents[2] / "rhogap/tests/data/logs"
CASES = list(csv.DictReader((LOGS / "cases.tsv").read_text("utf-8").splitlines(), delimiter="\t"))
TIME, ANGLE, TORQUE = np.loadtxt(LOGS / "clean.csv", delimiter=",", skiprows=1).T


def model():
    """Given hyperparameters spare the search, and leave the reading as it is."""
    values = {"f": {"sd": 9, "lengthscales": [2, 9]}, "g": [{"sd": 4, "lengthscales": [99]}]}
    return rhogap.ControlAffineGP(hyperparameters=values | {"noise_sd": 0.05})


def assert_pendulum(gp, delay=0.01):
    found = gp.summary
    assert_allclose(found["chains"][0]["median_g"], 4, rtol=0.005)
    assert_allclose(found["rate_hz"], 50, rtol=1e-3)
    assert_allclose(found["input_delay_s"], delay, atol=5e-4)
    assert 380 <= found["rows"] <= 385 and not found["warnings"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_logs_as_instruments_save_them(case):
    columns = {name: case[name] or None for name in ("position", "input", "time")}
    dt = float(case["dt"]) if case["dt"] else None
    gp = model().fit_log_files(LOGS / case["file"], dt=dt, **columns)
    assert_pendulum(gp, float(case["delay"]))


def test_times_in_memory_get_the_checks_of_a_file():
    ticks = np.round(1000 * TIME).astype(int)
    dates = np.datetime64("2027-01-02", "ns") + ticks.astype("m8[ms]")
    for time in (dates, ticks.astype("m8[ms]"), pd.Series(dates).dt.tz_localize("UTC")):
        assert_pendulum(model().fit_log(ANGLE, TORQUE, time=time))
    assert_pendulum(model().fit_log(ANGLE, TORQUE, time=ticks, time_unit="ms"))
    assert_pendulum(model().fit_log(ANGLE[::-1], TORQUE[::-1], time=TIME[::-1]))
    with pytest.warns(UserWarning) as caught:
        model().fit_log(ANGLE, TORQUE, time=ticks)
    assert any("20 seconds apart" in str(warning.message) for warning in caught)
    with pytest.raises(ValueError, match='time_unit: .*"ms"'):
        model().fit_log(ANGLE, TORQUE, time=ticks + 1_798_884_000_000)


def test_a_span_is_counted_in_the_notes():
    gp = model().fit_log(ANGLE, TORQUE, dt=0.02, span=(3.99, None))
    assert gp.summary["notes"] == ["the log: 200 rows left out by the span"]


def test_a_data_frame_is_read_by_the_names_that_were_fitted(given, samples, tmp_path):
    x, u, y = samples
    frame = pd.DataFrame(x, columns=["angle", "speed"])
    given().fit(frame, u, y).save(tmp_path / "model.json")
    gp = rhogap.ControlAffineGP.load(tmp_path / "model.json")
    turned = frame[["speed", "angle"]]
    assert_array_equal(gp.predict(turned).mean_f, gp.predict(x).mean_f)
    assert gp.predict(turned.iloc[3]) == gp.predict(x[3])
    with pytest.raises(ValueError, match="expected the columns"):
        gp.predict(turned.rename(columns={"speed": "rate"}))


def test_a_model_replays_a_log_that_it_was_not_fitted_to():
    gp = model().fit_log(ANGLE[:600], TORQUE[:600], dt=0.02)
    free = gp.replay(ANGLE[600:], TORQUE[600:], dt=0.02)
    assert free.horizon is None and free.simulated.shape == (len(free.time), 1)
    assert_allclose(free.measured[:, 0], np.interp(free.time, TIME[:-600], ANGLE[600:]), atol=0.01)
    assert_allclose(free.error, np.sqrt(np.mean((free.simulated - free.measured) ** 2)), rtol=0.02)
    assert free.error < 0.1 * free.trivial_error
    ahead = gp.replay(ANGLE[600:], TORQUE[600:], dt=0.02, horizon=0.5)
    assert_allclose(ahead.horizon, 0.5, atol=0.05)
