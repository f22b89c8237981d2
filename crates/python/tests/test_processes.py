import copy
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import rhogap

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def again(value):
    return pickle.loads(pickle.dumps(value))


def test_models_filters_and_answers_pickle(pendulum, task, grid_ldm, learned, given, samples):
    assert_allclose(again(pendulum).predict([0.1, 0.2]), pendulum.predict([0.1, 0.2]), atol=1e-7)
    assert again(given()).fit(*samples).summary == given().fit(*samples).summary
    for correct in (grid_ldm.filter(4.6), learned.filter()):
        assert again(correct)(1, 3) == correct(1, 3)
    verdict = pendulum.certify(task)
    assert_array_equal(again(verdict).tube, verdict.tube)
    assert type(again(rhogap.RefusedError("why"))) is rhogap.RefusedError


def test_a_sweep_runs_on_a_dask_cluster(pendulum, task):
    tasks = [replace(task, gain=gain) for gain in (5, 10, 20)]
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        verdicts = client.gather(client.map(pendulum.certify, tasks))
    expected = [pendulum.certify(each).error for each in tasks]
    assert_allclose([verdict.error for verdict in verdicts], expected, rtol=1e-4)


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_can_use_threads(pendulum):
    points = np.zeros((6000, 2))
    expected = pendulum.predict(points)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(pendulum.predict, [points]).get(timeout=60)
    assert_allclose(found, expected, atol=1e-7)


FORKING = """
import os, signal, threading, numpy as np, rhogap
x, u = np.random.default_rng(0).normal(size=(2, 1000))
values = {"f": {"sd": 1, "lengthscales": [0.001]}, "g": [{"sd": 1, "lengthscales": [0.001]}]}
gp = rhogap.ControlAffineGP(hyperparameters=values | {"noise_sd": 0.1}).fit(x, u, u)

def predict():
    while True:
        gp.predict(x[:16])

def threads():
    gp.predict(x[:100])
    return set(os.listdir("/proc/self/task"))

threading.Thread(target=predict, daemon=True).start()
for _ in range(20):
    if os.fork() == 0:
        signal.alarm(30)
        gp.predict(0.0)
        first = threads()
        os._exit(0 if len(first) > 1 and threads() == first else 1)
    assert os.wait()[1] == 0
os._exit(0)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="lists the threads in /proc")
def test_a_fork_during_a_prediction_works_and_keeps_one_pool():
    subprocess.run([sys.executable, "-W", "ignore", "-c", FORKING], check=True, timeout=120)


def test_threads_may_add_rows_and_predict_at_once(pendulum):
    gp = copy.copy(pendulum)

    def work(_):
        gp.add([0, 0], 0, 0)
        return gp.predict(np.zeros((500, 2))).mean_f

    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(work, range(40))), 0, atol=0.05)
    assert gp.rows == 440


# The thread that signals can run only if the work has released the GIL.
INTERRUPTED = """
import os, signal, threading, numpy as np, rhogap
x, u = np.random.default_rng(0).normal(size=(2, 500))
gp = rhogap.ControlAffineGP(prior_g=1).fit(x, u, u + 0.01 * x[::-1])
task = rhogap.Task("0", duration=9, gain=1, rate="continuous")
long = rhogap.ldm.Training(steps=10**7)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {work}
except KeyboardInterrupt:
    workers = [thread for thread in threading.enumerate() if thread.name == "rhogap"]
    {then}
    print("interrupted")
"""


@posix
@pytest.mark.parametrize(
    ("work", "then"),
    [
        (
            "rhogap.ldm.LearnedLDM.fit(x, u, 0.1 * x, training=long, report='page')",
            "[w.join() for w in workers]",
        ),
        ("gp.simulate(task, f=0, g=1, step=1e-7, report='page')", "assert workers"),
    ],
    ids=["work that stops", "work that is left running"],
)
def test_ctrl_c_ends_long_work(work, then, tmp_path):
    script = INTERRUPTED.format(work=work, then=then)
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, timeout=60)
    assert printed.strip() == b"interrupted" and not (tmp_path / "page").exists()


@posix
def test_ctrl_c_ends_the_command(tmp_path):
    os.mkfifo(tmp_path / "model.json")
    arguments = [sys.executable, "-m", "rhogap", "predict", tmp_path / "model.json", "points.csv"]
    # Opening the pipe waits until the command reads it.
    with subprocess.Popen(arguments) as process, open(tmp_path / "model.json", "wb"):
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT
