import json

import numpy as np
import pandas as pd
import pytest

import rhogap


def shaken(seed, gain=4.0):
    """Half a minute of ẍ = −9 sin x − ẋ + gain·u at 100 Hz, through an encoder."""
    inputs = np.repeat(np.random.default_rng(seed).uniform(-1, 1, 300), 10)
    position, speed, angles = 0.0, 0.0, []
    for u in inputs:
        angles.append(round(position, 4))
        for _ in range(10):
            speed += 1e-3 * (-9 * np.sin(position) - speed + gain * u)
            position += 1e-3 * speed
    return pd.DataFrame({"time": np.arange(3000) / 100, "q": angles, "u": inputs, "who": "me"})


@pytest.fixture(scope="module")
def model():
    log = shaken(0)
    return rhogap.ControlAffineGP().fit_log(log["q"], log["u"], dt=0.01)


def test_frames_and_files_are_checked_as_by_the_command(model, command, tmp_path):
    assert model.check(shaken(1))
    changed = shaken(1, gain=3.5)
    changed.to_csv(tmp_path / "later.csv", index=False)
    model.save(tmp_path / "model.json")
    printed = command("check", tmp_path / "model.json", tmp_path / "later.csv", "--json", status=1)
    from_file, from_frame = model.check(tmp_path / "later.csv"), model.check(changed)
    assert not from_file and from_file.summary == json.loads(printed)
    assert from_frame.residuals.shape == (len(from_file.times), 1)
    np.testing.assert_allclose(from_frame.residuals, from_file.residuals, atol=1e-6)


def test_a_log_that_is_not_of_the_task_leaves_its_tube(model):
    task = rhogap.Task("0.1*sin(t)", duration=2, gain=10, lambda_=10, rigid_below=500)
    found = model.check(shaken(1), task)
    assert not found and found.summary["disagreement"] is None and "leaves the tube" in found.reason
    with pytest.raises(rhogap.RefusedError):
        model.check(shaken(1)[:20])
