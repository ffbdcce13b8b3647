"""A simulated measurement, a small fit of it, and the command to compare with."""

import json
import subprocess
import warnings

import dynode
import pytest


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def run_command():
    def run(arguments):
        command = ["dynode", *arguments.split(), "--json"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    return run


@pytest.fixture(scope="session")
def trace():
    wave = "sine:4V,0.1Hz,cycles=3 + sine:1V,0.37Hz"
    simulation = dynode.load("colloid").simulate(wave=wave, dt=0.1, noise=0.002)
    return dynode.Trace(simulation.time, simulation.inputs, simulation.outputs)


@pytest.fixture(scope="session")
def trace_path(trace, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "trace.csv"
    dynode.write(path, trace)
    return path


@pytest.fixture(scope="session")
def fit_quickly():
    def fit(data, **options):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", dynode.DynodeWarning)
            return dynode.fit(data, **{"iteration_count": 20, "thread_count": 1} | options)

    return fit


@pytest.fixture(scope="session")
def model(trace, fit_quickly):
    return fit_quickly(trace, structure="state", input_interpolation="linear")


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.h5"
    model.save(path)
    return path
