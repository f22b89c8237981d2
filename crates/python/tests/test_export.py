import json
import pickle
from dataclasses import replace

import fmpy
import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.fmi2 import FMU2Slave
from fmpy.validation import validate_fmu

import rhogap
from rhogap import Flags


@pytest.fixture(scope="module")
def encoder(task):
    return replace(task, sensor_error=1e-5, input_limit=3)


def test_an_export_is_the_commands(pendulum, encoder, command, tmp_path):
    pendulum.save(tmp_path / "model.json")
    flags = "--reference 0.5*sin(t) --duration 2 --gain 10 --lambda 5 --rate 500 --bound union"
    flags += " --sensor-error 1e-5 --input-limit 3 --json"
    printed = command("export", tmp_path / "model.json", *flags.split(), "--out", tmp_path / "its")
    ours = pickle.loads(pickle.dumps(pendulum.export(encoder, tmp_path / "ours")))
    assert ours and list(ours.error) == json.loads(printed)["error"]
    for path in ours.files:
        assert path.read_bytes() == (tmp_path / "its" / path.name).read_bytes()
    assert len(ours.files) == 2

    refused = pendulum.export(replace(encoder, tolerance=1e-6), tmp_path / "none")
    assert not refused and not refused.files
    with pytest.raises(ValueError, match="^name"):
        pendulum.export(encoder, tmp_path, name="a b")


def test_fmpy_validates_the_fmu_and_it_keeps_the_plant_in_the_tube(pendulum, encoder, tmp_path):
    pendulum.save(tmp_path / "model.json")
    stored = json.loads((tmp_path / "model.json").read_text())
    stored["fit"]["names"].update(states=['<a & "b">*/\n', "x2"], inputs=["flags"])
    (tmp_path / "model.json").write_text(json.dumps(stored))
    verdict = rhogap.ControlAffineGP.load(tmp_path / "model.json").export(
        encoder, tmp_path, fmu=True
    )
    path = str(verdict.files[2])
    assert validate_fmu(path) == []
    description = fmpy.read_model_description(path)
    assert [v.name for v in description.modelVariables] == ['<a & "b">*/', "flags", "flags_"]

    folder = fmpy.extract(path, tmp_path / "unit")
    unit = FMU2Slave(guid=description.guid, unzipDirectory=folder, modelIdentifier="controller")
    unit.instantiate()
    unit.setupExperiment(startTime=7.0)
    unit.enterInitializationMode()
    unit.exitInitializationMode()
    (position, speed), step = (0.0, 0.5), 1e-4
    for time in step * np.arange(20_000):
        bound = verdict.tube[np.searchsorted(verdict.tube_times, time, "right") - 1, 0]
        assert abs(position - 0.5 * np.sin(time)) <= bound
        unit.setReal([0], [position])
        unit.doStep(7.0 + time, step)
        assert unit.getInteger([2]) == [0]
        speed += step * (-9 * np.sin(position) - speed + 4 * unit.getReal([1])[0])
        position += step * speed
    with pytest.raises(FMICallException):
        unit.doStep(9.0, 0.01)
    unit.freeInstance()


def test_the_monitor_reports_what_is_wrong(pendulum, encoder):
    control = rhogap.Controller(pendulum, encoder)
    assert control.certified and control.monitored_step([0.0])[1] == 0
    inputs, flags = control.monitored_step([np.nan])
    assert flags == control.flags == Flags.NOT_FINITE and abs(inputs[0]) <= 3
    assert control.step([5.0])[0] == -3
    assert control.flags == Flags.OUTSIDE_TUBE | Flags.OUTSIDE_DATA | Flags.AT_LIMIT
    with pytest.raises(ValueError, match="positions"):
        control.step([np.nan])

    control.reset()
    over = [Flags.TASK_OVER in control.monitored_step([0.0])[1] for _ in range(1003)]
    assert over.index(True) == 1001
    assert not rhogap.Controller(pendulum, replace(encoder, tolerance=1e-6)).certified
