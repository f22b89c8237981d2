"""Writes the dataset `minari`, with Minari 0.6.0."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage


def episode(number: int) -> EpisodeBuffer:
    steps = number % 3 + 1
    times, last = np.arange(steps + 1), np.arange(steps) == steps - 1
    motion = np.column_stack([0 * times + number, times, times + number])
    return EpisodeBuffer(
        observations={"a": motion.astype(np.float32), "b": 0 * times + 7},
        actions=times[:-1] % 2,
        rewards=np.ones(steps),
        terminations=last & (number % 2 == 1),
        truncations=last & (number % 2 == 0),
        infos={},
    )


with tempfile.TemporaryDirectory() as folder:
    seen = spaces.Dict(a=spaces.Box(0, 20, (3,)), b=spaces.Discrete(8))
    storage = MinariStorage.new(folder, seen, spaces.Discrete(2), data_format="hdf5")
    storage.update_episodes(map(episode, range(12)))
    data = Path(__file__).with_name("minari") / "data"
    data.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(folder, "main_data.hdf5"), data)
