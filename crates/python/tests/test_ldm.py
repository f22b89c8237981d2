import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rhogap
from rhogap import ldm
from rhogap.gym import LDMFilter


def test_fill_distances_match_a_scan():
    points = np.random.default_rng(0).uniform(0, 6, (200, 2))
    axes = np.linspace(0, 6, 70), np.linspace(-1, 7, 80)
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    offsets = np.abs(grid[..., None, :] - points)
    assert_allclose(rhogap.fill_distance(points, grid), np.linalg.norm(offsets, axis=-1).min(-1))
    offsets[..., 0] = np.minimum(offsets[..., 0], 6 - offsets[..., 0])
    third = np.sort(np.linalg.norm(offsets / [1, 2], axis=-1))[..., 2]
    metric = {"scales": [1, 2], "period": [6, None]}
    assert_allclose(rhogap.fill_distance(points, grid, 3, **metric), third)
    assert_allclose(rhogap.fill_distance_on_grid(points, axes, 3, **metric), third)
    assert_array_equal(rhogap.fill_distance([0, 4], [1, 2.5]), [1, 1.5])


@pytest.mark.parametrize("dtype", ["i1", "i4", "i8", ">i4", "f8"])
@pytest.mark.parametrize(("branches", "discount"), [((), 1), ((2,), 0.9)])
def test_solve_matches_value_iteration(dtype, branches, discount):
    random = np.random.default_rng(0)
    energy, successor = random.uniform(size=(50, 3)), random.integers(-1, 50, (50, 3, *branches))
    values = energy
    for _ in range(200):
        onward = np.append(values.min(1), np.inf)[successor].reshape(50, 3, -1).max(-1)
        values = np.maximum(energy, discount * onward)
    layouts = np.asfortranarray(energy), np.asfortranarray(successor, dtype)
    assert_array_equal(ldm.solve(*layouts, discount=discount), values)


def test_a_fitted_mixture_has_the_true_energy(transitions):
    pairs = np.column_stack(transitions[:2])
    energy = np.log(4 * np.pi) + np.array([0, 1])
    assert_allclose(ldm.Mixture.fit(pairs, 1).energy([[0, 0], [2, 1]]), energy, atol=0.1)


class Unstable(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-np.inf, np.inf, (1,), np.float64)

    def reset(self, *, seed=None, options=None):
        self.state = np.zeros(1)
        return self.state, {}

    def step(self, action):
        self.state = 1.2 * self.state + 0.2 * action + 0.01
        return self.state, 0.0, False, False, {}


def test_the_sound_filter_holds_a_policy_that_pushes_outward(grid_ldm):
    env = LDMFilter(Unstable(), grid_ldm.filter(4.6))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([3.0])
    state, _ = env.reset()
    assert env.step([0.1])[4]["ldm"]["verdict"] == "unchanged"
    for _ in range(500):
        state, *_, info = env.step([3.0])
        assert info["ldm"]["verdict"] == "corrected"
    # a = −s holds the state still, and s²/8 + a²/2 + log 4π = 4.6 there at s = 1.82.
    assert 1.5 < state[0] < 1.82
    assert grid_ldm.value(state) <= 4.6 < grid_ldm.value([3], [0])
    assert 3 < grid_ldm.admitted_volume(4.6) < 3.64
    assert grid_ldm.filter(4.6)([3], [0]).verdict == "fallback"


def test_the_learned_filter_gives_admitted_actions(learned):
    scores = learned.score([0, 3], 0)
    assert np.all(scores.energy < learned.threshold()) and list(scores.admitted) == [True, False]
    correct = learned.filter()
    assert correct(0, 0.1) == ([0.1], "unchanged")
    action, verdict = correct(1, 3)
    assert verdict == "corrected" and learned.score(1, action).admitted
    assert not learned.score(1, action + 0.5).admitted
    assert correct(4, 0).verdict == "fallback"


def test_learned_ldms_pass_to_and_from_the_command(learned, transitions, command, tmp_path):
    log = tmp_path / "log.csv"
    np.savetxt(log, np.column_stack(transitions), delimiter=",", header="x1,u1,n", comments="")
    learned.save(tmp_path / "ours.json")
    printed = json.loads(command("ldm", "score", tmp_path / "ours.json", log, "--json"))
    assert_array_equal(printed["ldm"], learned.score(*transitions[:2]).ldm)

    flags = "--state x1 --action u1 --next n --components 1 --width 16 --steps 200"
    command("ldm", "fit", log, *flags.split(), "--out", tmp_path / "its.json")
    training = ldm.Training(components=1, width=16, steps=200)
    ours = ldm.LearnedLDM.fit_files(log, state="x1", action="u1", next_state="n", training=training)
    loaded = ldm.LearnedLDM.load(tmp_path / "its.json")
    assert_array_equal(loaded.score_file(log), ours.score_file(log))


def test_the_filter_saves_lunar_landers():
    example = Path(__file__).parents[1] / "examples/lunar_lander.py"
    flags = ["--recorded", "40", "--steps", "1000", "--flights", "10"]
    lines = subprocess.check_output(
        [sys.executable, example, *flags], encoding="utf-8"
    ).splitlines()
    alone, filtered = (int(line.split()[3]) for line in lines[-2:])
    assert filtered < alone


def test_the_default_training_is_the_commands(tmp_path, data, command):
    columns = ["--state", "x1,x2", "--action", "u"]
    command("ldm", "fit", data / "samples.csv", *columns, "--out", tmp_path / "its.json")
    ours = ldm.LearnedLDM.fit_files(data / "samples.csv", state=["x1", "x2"], action="u")
    ours.save(tmp_path / "ours.json")
    assert (tmp_path / "ours.json").read_text() == (tmp_path / "its.json").read_text()


def test_a_report_does_not_replace_its_log(tmp_path, data):
    log, text = tmp_path / "log.csv", (data / "samples.csv").read_text()
    log.write_text(text)
    brief = ldm.Training(steps=200)
    with pytest.raises(OSError, match="one of the inputs"):
        ldm.LearnedLDM.fit_files(log, state=["x1", "x2"], action="u", training=brief, report=log)
    assert log.read_text() == text
