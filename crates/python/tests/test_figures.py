import copy
import pickle
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rhogap


def figures(html):
    return re.findall(r"<figure>.*?</figure>", html, re.DOTALL)


def test_a_notebook_shows_the_reports_figures_and_keeps_its_own_styles(pendulum, task, tmp_path):
    path = tmp_path / "report.html"
    for job in (
        lambda: pendulum.report(path) or pendulum,
        lambda: pendulum.certify(task, report=path),
        lambda: pendulum.gaps(task, report=path),
        lambda: pendulum.simulate(task, f="-9*sin(x1) - x2", g=4, report=path),
    ):
        html = job()._repr_html_()
        assert figures(html) == figures(path.read_text(encoding="utf-8")) != []
        root = ElementTree.fromstring(html)
        assert root.tag == "div"
        for rule in root.find("style").text.strip().splitlines():
            assert all(own.startswith(".rhogap") for own in rule.split(" {")[0].split(", "))


def test_the_numbers_are_those_of_the_model_and_the_verdict(pendulum, task):
    first = pendulum.panels()[0]
    assert (first.section, first.x_label, first.y_label) == ("f and g", "x1", "f")
    band, line = first.series
    assert np.all((band.low < line.y) & (line.y < band.high))
    assert np.ptp(line.y + 9 * np.sin(line.x)) < 0.15

    verdict = pendulum.certify(task)
    [panel] = (own for own in verdict.panels() if own.y_label == "error in x1")
    assert_array_equal(panel.series[0].high[::2], verdict.tube[:, 0])
    assert sum(own.label == "forecast" for own in panel.series) > 1


def test_an_answer_is_drawn_from_the_model_as_it_was(pendulum, task):
    gp = copy.copy(pendulum)
    verdict = gp.certify(task)
    undrawn = pickle.loads(pickle.dumps(verdict))
    gp.add([0, 0], 0, 3)
    assert verdict._repr_html_() == pendulum.certify(task)._repr_html_()
    assert pickle.loads(pickle.dumps(verdict))._repr_html_() == verdict._repr_html_()
    for blank in (undrawn, rhogap.ControlAffineGP(), rhogap.GaussianProcessRegressor()):
        assert blank._repr_html_() is None
        with pytest.raises(ValueError, match="no report"):
            blank.panels()


def test_ldms_show_themselves(grid_ldm, learned):
    [panel] = grid_ldm.panels()
    values, edge = panel.series
    expected = grid_ldm.value(values.x[None, :, None], values.y[:, None, None])
    assert_allclose(values.z, np.where(np.isinf(expected), np.nan, expected))
    assert edge.label == "G ≤ 4.6" and len(figures(grid_ldm._repr_html_())) == 1
    assert learned.panels()[0].section == "The closed-loop check"
    assert len(figures(learned._repr_html_())) == 2
