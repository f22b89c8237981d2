import json
import pickle
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rhogap
from rhogap import ldm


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


def test_the_learned_filter_gives_way_to_its_backup(learned):
    scores = learned.score([0, 3], 0, 0.9)
    assert np.all(scores.energy < learned.threshold(0.9)) and list(scores.admitted) == [True, False]
    correct = learned.filter()
    assert correct(0, 0.1) == ([0.1], "unchanged")
    action, verdict = correct(0.5, 3)
    assert verdict == "corrected" and learned.score(0.5, action).admitted
    assert action == learned.backup(0.5) < -0.5 and abs(learned.cloned_policy(0.5)) < 0.3
    assert correct(4, 0).verdict == "fallback"
    assert learned.check.summary["level"] == learned.level


def test_batches_equal_single_calls(grid_ldm, learned):
    states, actions = np.random.default_rng(0).normal(0, 2, (2, 200))
    for correct in (grid_ldm.filter(4.6), learned.filter()):
        taken, verdicts = zip(*map(correct, states, actions))
        assert set(verdicts) == {"unchanged", "corrected", "fallback"}
        assert_array_equal(correct(states, actions).action, np.ravel(taken))
        batch = correct(states.reshape(2, -1, 1), actions.reshape(2, -1, 1))
        assert_array_equal(batch.verdict, np.reshape(verdicts, (2, -1)))
        assert batch.action.shape == (2, 100, 1)
    assert_array_equal(grid_ldm.value(states, actions), list(map(grid_ldm.value, states, actions)))
    assert_array_equal(grid_ldm.value(states), list(map(grid_ldm.value, states)))


EDGES = np.abs(np.linspace(-3, 3, 121))


@pytest.mark.parametrize(
    ("energy", "lipschitz"),
    [
        ("abs(x1)", None),
        (np.maximum(EDGES[:-1], EDGES[1:]), None),
        (lambda state, action: np.abs(state[:, 0]), 1),
        (lambda state, action: np.abs(state), [1, 0]),
    ],
)
def test_any_energy_gives_the_known_invariant_set(energy, lipschitz):
    # Under s′ = 1.5 s + a with |a| ≤ 0.5, exactly |s| ≤ 1 can stay within |s| ≤ 2.
    grid = [ldm.Axis(-3, 3, 120)], [ldm.Axis(-0.5, 0.5, 11, "levels")]
    solved = ldm.GridLDM(*grid, energy, "1.5*x1 + x2", threshold=2, depth=3, lipschitz=lipschitz)
    assert 1.9 < solved.admitted_volume(2) <= 2
    assert np.all(solved.value(EDGES[30:]) >= EDGES[30:])
    assert ElementTree.fromstring(solved.plot(2)).tag.endswith("svg")
    with pytest.raises(ValueError, match="lipschitz"):
        ldm.GridLDM(*grid, energy, "x1", threshold=2, lipschitz=None if lipschitz else 1)


def test_a_planner_that_pushes_outward_is_held_only_by_the_ldm(learned, transitions):
    ensemble = ldm.Ensemble.fit(*transitions, members=2, width=8, steps=100)
    assert_allclose(ensemble.predict([1, 2], 1), [[1.4], [2.6]], atol=1e-3)
    assert ensemble.variance(1, 1) < 1e-6

    def reached(constraint):
        plan = ldm.Planner(learned, ensemble, np.sum, constraint=constraint, level=0.9, horizon=2)
        plan, state = pickle.loads(pickle.dumps(plan)), np.zeros(1)
        for _ in range(60):
            state = 1.2 * state + 0.2 * plan(state).action
        return state[0]

    assert 0.5 < reached("ldm") < 1.9 and reached("density") > 100 and reached(None) > 100
    with pytest.raises(ZeroDivisionError):
        ldm.Planner(learned, ensemble, lambda states: 1 / 0)(0)


def test_a_filter_that_is_expected_to_fail_is_refused():
    odometer, action = np.arange(3000) % 100, np.random.default_rng(0).normal(size=3000)
    brief = ldm.Training(steps=400)
    with pytest.warns(UserWarning, match="expected to fail"):
        doomed = ldm.LearnedLDM.fit(
            odometer, action, odometer + 1, truncated=odometer == 99, training=brief
        )
    with pytest.raises(rhogap.RefusedError, match="No level passes"):
        doomed.filter()
    assert doomed.filter(force=True)(50, 9).verdict != "unchanged"


def test_learned_ldms_pass_to_and_from_the_command(learned, transitions, command, tmp_path):
    log = tmp_path / "log.csv"
    np.savetxt(log, np.column_stack(transitions), delimiter=",", header="x1,u1,n", comments="")
    learned.save(tmp_path / "ours.json")
    printed = json.loads(command("ldm", "score", tmp_path / "ours.json", log, "--json"))
    assert_array_equal(printed["ldm"], learned.score(*transitions[:2]).ldm)

    flags = "--state x1 --action u1 --next n --components 1 --width 16 --steps 200"
    command("ldm", "fit", log, *flags.split(), "--force", "--out", tmp_path / "its.json")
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
    columns = ["--state", "x1,x2", "--action", "u", "--force"]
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
