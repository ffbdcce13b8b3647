"""Equations given as text, against their closed-form solution."""

import dynode
import numpy as np
import pytest
from numpy.testing import assert_allclose

EQUATIONS = """\
input v V
output I A
param tau = 0.1 s
param G = 1e-4 S
state x = 0
x' = (v - x)/tau
I = G*(1 + x)*v
"""
TIME = np.linspace(0, 1, 101)


def compute_step_response(tau):
    return 1e-4 * (2 - np.exp(-TIME / tau))


def test_equations_follow_their_closed_form():
    model = dynode.load(EQUATIONS, tau=0.25)
    assert_allclose(model.simulate(TIME, 1.0), compute_step_response(0.25), 1e-6)
    assert model.rhs(0, [0.5], 2.0) == pytest.approx([6])
    assert model.jacobian(0, [0.5], 2.0) == pytest.approx(np.array([[-4]]))
    assert model.compute_outputs(0, [0.5], 2.0) == pytest.approx(3e-4)
    assert dynode.load(model.equations).parameters == model.parameters
    assert [state.name for state in model.physics_info.states] == ["x"]


@pytest.mark.filterwarnings("ignore::dynode.DynodeWarning")
def test_a_physics_model_is_calibrated_and_resumed():
    data = dynode.load(EQUATIONS, tau=0.3).simulate(wave="sine:0.5V,1Hz,cycles=2", dt=0.02)
    model = dynode.fit(data, physics=dynode.load(EQUATIONS), effort="quick", thread_count=1)
    assert model.parameters["tau"] == pytest.approx(0.3, rel=0.02)
    assert model.to_dataframe().set_index("name").status["tau"] == "fitted"
    resumed = dynode.fit(data, resume_model=model, thread_count=1)
    assert resumed.parameters["tau"] == pytest.approx(0.3, rel=0.02)


def test_a_mistake_has_its_position():
    with pytest.raises(dynode.Error, match=r"6\D+11.*'y'"):
        dynode.load(EQUATIONS.replace("v - x", "v - y"))


def test_equations_are_the_device_of_a_network():
    network = dynode.Network("lattice:1x2", device=EQUATIONS, sources={1: "constant:1V"}, grounds=2)
    result = network.run(duration=1, interval_count=100)
    assert_allclose(result["i1"], compute_step_response(0.1), 1e-3)
