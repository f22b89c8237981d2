import pickle
from dataclasses import replace

import numpy as np
import pytest

import rhogap

ROD = """<robot name="rod">
  <link name="rod"><inertial><origin xyz="0 0 -0.5"/><mass value="{mass}"/>
    <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0"/></inertial></link>
  <joint name="pivot" type="revolute"><parent link="world"/><child link="rod"/>
    <axis xyz="1 0 0"/><limit lower="-3" upper="3" effort="30" velocity="20"/></joint>
</robot>"""
TASK = rhogap.Task("0.4*sin(2*t)", duration=2, gain=30, lambda_=30, delay=0.002, rigid_below=500)


@pytest.fixture(scope="module")
def urdfs(tmp_path_factory):
    """A rod of 2 kg, and a URDF that says 1.5."""
    paths = {mass: tmp_path_factory.mktemp("urdf") / "rod.urdf" for mass in (2, 1.5)}
    for mass, path in paths.items():
        path.write_text(ROD.format(mass=mass))
    return paths.values()


@pytest.fixture(scope="module")
def rod(urdfs):
    rates = np.array([1.1, 2.9, 4.7])
    tones = 0.3 * np.sin(np.outer(np.arange(0, 30, 0.002), rates))
    angle = tones.sum(axis=1)
    torque = -0.5 * tones @ rates**2 + 9.81 * np.sin(angle)
    torque += np.random.default_rng(0).normal(0, 0.02, len(angle))
    _, wrong = urdfs
    return rhogap.ControlAffineGP(urdf=wrong).fit_log(angle.round(5), torque, dt=0.002)


def test_the_log_corrects_the_urdf(rod):
    [joint] = rod.summary["chains"]
    assert joint["holdout_input_error"] < 0.01 and joint["urdf_input_error"] > 0.2
    at = pickle.loads(pickle.dumps(rod)).predict([0.3, 1.0])
    assert at.mean_g == pytest.approx(2, rel=0.01)
    assert at.mean_f == pytest.approx(-2 * 9.81 * np.sin(0.3), rel=0.01)


def test_the_true_arm_stays_inside_its_certificate(rod, urdfs):
    true, _ = urdfs
    verdict = rod.certify(TASK)
    assert verdict.certified, verdict.reason
    assert np.all(rod.simulate(TASK, plant=true).error <= verdict.error)
    assert rod.arm_gaps(TASK)["outside"] is None
    assert rod.arm_gaps(replace(TASK, reference="2*sin(t)"))["outside"] is not None


def test_what_does_not_suit_an_arm_says_so(rod, urdfs):
    true, _ = urdfs
    for job in [
        lambda: rod.add([0, 0], 0, 0),
        lambda: rod.gaps(TASK),
        lambda: rod.select(TASK, 10),
        lambda: rhogap.OnlineController(rod, replace(TASK, tolerance=0.1), horizon=2),
        lambda: rhogap.ControlAffineGP(urdf=true).fit(np.zeros((9, 2)), np.zeros(9), np.zeros(9)),
    ]:
        with pytest.raises(ValueError, match="(?i)urdf|arm"):
            job()


def test_an_arm_replays_another_motion(rod):
    time = np.arange(0, 10, 0.002)
    angle = 0.4 * np.sin(2 * time)
    torque = -0.5 * 4 * angle + 9.81 * np.sin(angle)
    own, heavier = (rod.replay(angle, k * torque, dt=0.002, horizon=0.5) for k in (1, 1.3))
    assert own.error < 0.02 * own.trivial_error and heavier.error > 0.1 * heavier.trivial_error


def test_an_arm_gives_its_response_and_its_figures_but_no_band(rod):
    found, p = rod.predict_response([0.3, 1.0], 2.0), rod.predict([0.3, 1.0])
    assert found.mean == pytest.approx(p.mean_f + 2 * p.mean_g)
    assert found.sd**2 == pytest.approx(p.sd_f**2 + 4 * p.cov_fg + 4 * p.sd_g**2)
    assert rod.panels()
    for job in (rod.band, lambda: rod.sample([0, 0])):
        with pytest.raises(ValueError, match="arm"):
            job()
