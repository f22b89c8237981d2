"""Records the original simulators' trajectories, which the tests compare ours with.

Needs gymnasium 1.4.0, Box2D 2.3.10, pygame-ce, mujoco 3.17.0, scipy and simglucose 0.2.11.
"""

import math
from pathlib import Path
from types import SimpleNamespace

import mujoco
import numpy as np
from gymnasium import envs, make
from gymnasium.envs.box2d.lunar_lander import LunarLander
from simglucose.patient.t1dpatient import Action, T1DPatient


def save(name: str, header: str, rows: list[list[float]]) -> None:
    path = Path(__file__).with_name(name)
    np.savetxt(path, rows, fmt="%.12g", delimiter=",", header=header, comments="")


def lander() -> None:
    """Each row is a state and the action then taken. Positions are of the centre of mass."""
    env = LunarLander(continuous=True)
    env.reset(seed=0)
    # The engines' dispersion is their only use of the generator.
    env.np_random = SimpleNamespace(uniform=lambda low, high: 0.0)
    for _ in range(10):  # The legs unfold.
        env.step(np.zeros(2))
    bodies = [env.lander, *env.legs]
    masses = [body.mass for body in bodies]
    rows = []
    for step in range(60):
        motion = [[*body.worldCenter, *body.linearVelocity] for body in bodies]
        state = [*np.average(motion, axis=0, weights=masses)]
        action = [0.4 + 0.8 * math.sin(0.2 * step), 1.1 * math.cos(0.11 * step)]
        rows.append([*state, env.lander.angle, env.lander.angularVelocity, *action])
        env.step(np.array(action))
    save("lander.csv", "x,y,vx,vy,angle,spin,main,side", rows)


def glucose() -> None:
    """Each row is a minute's meal and insulin, and the glucose after it and four more minutes."""
    patient = T1DPatient.withName("adult#001")
    rows = []
    for step in range(120):
        meal = {2: 62.0, 50: 25.0}.get(step, 0.0)
        insulin = 0.4 if step in (2, 3, 4) else 0.02 + 0.02 * math.sin(0.3 * step)
        for minute in range(5):
            patient.step(Action(CHO=0.0 if minute else meal, insulin=insulin))
        rows.append([meal, insulin, patient.observation.Gsub])
    save("glucose.csv", "meal,insulin,glucose", rows)


def hopper() -> None:
    """Each row is an action, and the positions and velocities four MuJoCo steps later."""
    path = Path(envs.__file__).parent / "mujoco/assets/hopper.xml"
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    rows = []
    for step in range(40):
        data.ctrl[:] = [0.5 * math.sin(0.3 * step + joint) for joint in range(3)]
        mujoco.mj_step(model, data, nstep=4)
        rows.append([*data.ctrl, *data.qpos, *data.qvel])
    names = [
        f"{kind}{i}" for kind, count in zip("aqv", (3, 6, 6)) for i in range(count)
    ]
    save("hopper.csv", ",".join(names), rows)


def poles() -> None:
    """Each row is a push, and the positions and velocities after it, from near the rail's end."""
    for name, file in ("Pendulum", "pole.csv"), ("DoublePendulum", "poles.csv"):
        env = make(f"Inverted{name}-v5").unwrapped
        env.reset(seed=0)
        count = env.model.nq
        env.set_state(np.array([0.9, 0.05, -0.05][:count]), np.zeros(count))
        rows = []
        for step in range(12):
            push = 0.8 * math.cos(0.3 * step)
            env.step(np.array([push]))
            rows.append([push, *env.state_vector()])
        names = [f"{kind}{i}" for kind in "qv" for i in range(count)]
        save(file, ",".join(["push", *names]), rows)


if __name__ == "__main__":
    lander()
    glucose()
    hopper()
    poles()
