import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def load(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_regression_with_bounds(capsys):
    load("regression_with_bounds")["main"]()
    assert "surely under" in capsys.readouterr().out


def test_the_whole_path_to_c(tmp_path, capsys):
    load("log_to_c")["main"](tmp_path / "new")
    assert "The compiled code tracked" in capsys.readouterr().out


@pytest.mark.parametrize("case", ["A sine, 1 of 8", "A product, 2 of 6", "Friedman 1, 5 of 10"])
def test_irrelevant_features_cost_no_more_than_in_scikit_learn(case):
    compare = load("irrelevant_features")["compare"]
    ours, theirs = np.mean([compare(case, 150, seed)[:, 0] for seed in (100, 101, 102)], axis=0)
    assert ours <= 1.1 * theirs
