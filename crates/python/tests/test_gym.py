import json

import gymnasium
import h5py
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from numpy.testing import assert_array_equal

from rhogap import ldm
from rhogap.gym import LDMFilter, VectorLDMFilter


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


def test_actions_stay_admitted_in_the_spaces_type_and_bounds(grid_ldm):
    plant = Unstable()
    plant.action_space = gymnasium.spaces.Box(-2.5, 2.5, (1,), np.float32)
    env = LDMFilter(plant, grid_ldm.filter(4.6))
    state, _ = env.reset()
    for _ in range(200):
        before, (state, *_, info) = state, env.step([100.0])
        assert info["ldm"]["action"] in plant.action_space
        assert info["ldm"]["verdict"] != "fallback"
        assert grid_ldm.value(before, info["ldm"]["action"]) <= 4.6


@pytest.fixture(scope="module")
def episodes():
    """Of a noisy linear pilot of CartPole: observations, actions, terminations and truncations."""
    env, random, recorded = gymnasium.make("CartPole-v1"), np.random.default_rng(0), []
    for seed in range(30):
        seen, steps = [env.reset(seed=seed)[0]], []
        while not (steps and any(steps[-1][1:])):
            action = int(seen[-1] @ [0.8, 1.4, 8.5, 2.3] + random.normal() > 0)
            observation, _, *ends, _ = env.step(action)
            seen.append(observation)
            steps.append((action, *ends))
        recorded.append((np.array(seen), *map(np.array, zip(*steps))))
    return recorded


def stored(folder, env, buffers):
    folder.mkdir(parents=True)
    spaces = env.observation_space, env.action_space
    storage = MinariStorage.new(folder, *spaces, data_format="hdf5")
    storage.update_episodes(buffers)
    return storage


@pytest.fixture(scope="module")
def dataset(episodes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("minari") / "pilot-v0"
    buffers = [
        EpisodeBuffer(None, None, None, seen, actions, 1.0 * actions, ended, cut, {})
        for seen, actions, ended, cut in episodes
    ]
    stored(folder / "data", gymnasium.make("CartPole-v1"), buffers)
    return folder


BRIEF = ldm.Training(method="linear", steps=2000)


@pytest.fixture(scope="module")
def balancer(dataset):
    return ldm.LearnedLDM.fit_files(dataset, training=BRIEF)


def test_minari_d4rl_and_arrays_give_the_same_ldm(episodes, balancer, dataset, command, tmp_path):
    seen, *rest = zip(*episodes)
    table = dict(zip(["actions", "terminals", "timeouts"], map(np.concatenate, rest)))
    table["observations"] = np.concatenate([each[:-1] for each in seen])
    following = np.concatenate([each[1:] for each in seen])
    with h5py.File(tmp_path / "d4rl.hdf5", "w") as file:
        file.update(table, next_observations=following)
    pairs = table["observations"], table["actions"]
    flags = {"failed": table["terminals"], "truncated": table["timeouts"]}
    for other in (
        ldm.LearnedLDM.fit_files(tmp_path / "d4rl.hdf5", state="observations", training=BRIEF),
        ldm.LearnedLDM.fit(*pairs, following, **flags, training=BRIEF),
    ):
        assert_array_equal(other.score(*pairs), balancer.score_file(dataset))

    # With no next states, the last row before each time limit leads nowhere.
    np.savez(tmp_path / "d4rl.npz", cut=table.pop("timeouts"), **table)
    flags = "--state observations --action actions --truncated cut --steps 200 --force --json"
    summary = json.loads(command("ldm", "fit", tmp_path / "d4rl.npz", *flags.split()))
    assert summary["rows"] == len(following) - sum(not each[2][-1] for each in episodes)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_discrete_wrapper_keeps_the_contract_and_the_pole_up(balancer, tmp_path):
    env = LDMFilter(gymnasium.make("CartPole-v1"), balancer.filter())
    check_env(env, skip_render_check=True)
    observation, info = env.reset(seed=100)
    steps = [env.step(1) for _ in range(500)]
    assert not any(step[2] for step in steps)
    infos = [info["ldm"], *(step[4]["ldm"] for step in steps)]
    assert all(each["action"] in env.action_space for each in infos)

    # Minari stacks each key over the reset and the steps.
    stacked = {"ldm": {key: [each[key] for each in infos] for key in infos[-1]}}
    seen, *columns, _ = map(list, zip(*steps))
    buffer = EpisodeBuffer(None, None, None, [observation, *seen], [1] * 500, *columns, stacked)
    (episode,) = stored(tmp_path / "data", env, [buffer]).get_episodes([0])
    assert episode["infos"]["ldm"]["verdict"][0] == b"reset"
    assert 0.35 < np.mean(episode["infos"]["ldm"]["verdict"] == b"unchanged") < 0.6


def test_a_vector_environment_equals_single_ones(balancer):
    def make():
        return gymnasium.make("CartPole-v1", max_episode_steps=20)

    together = LDMFilter(gymnasium.vector.SyncVectorEnv([make] * 3), balancer.filter())
    apart = gymnasium.vector.SyncVectorEnv([lambda: LDMFilter(make(), balancer.filter())] * 3)
    assert isinstance(together, VectorLDMFilter)
    results = [(together.reset(seed=0), apart.reset(seed=0))]
    results += [(together.step([0, 1, 1]), apart.step(np.array([0, 1, 1]))) for _ in range(50)]
    for ours, theirs in results:
        assert_array_equal(ours[0], theirs[0])
        assert ours[-1].keys() == theirs[-1].keys()
        for key, values in theirs[-1]["ldm"].items():
            assert_array_equal(ours[-1]["ldm"][key], values)
