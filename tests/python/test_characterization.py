"""Device measurements, plots and reports."""

from pathlib import Path

import dynode
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def test_characteristics_equal_the_command(run_command):
    run_command("characterize sefet --frequencies 0.1,1 --widths 0.1 -o tables")
    result = dynode.load("sefet").characterize(frequencies=[0.1, 1], pulse_widths=[0.1])
    for name in ("hysteresis", "paired_pulses"):
        expected = pd.read_csv(f"tables/{name}.csv", float_precision="round_trip")
        pd.testing.assert_frame_equal(result.to_dataframe(name), expected, check_dtype=False)
    assert_array_equal(result.tables["hysteresis"]["frequency"], [0.1, 1])
    assert len(result.plot().axes[0].lines) == 2


def test_cycles_of_an_ideal_switch():
    ramp = np.linspace(0, 1, 101)[1:]
    voltage = np.r_[0, np.tile(np.r_[ramp, 1 - ramp, -ramp, ramp - 1], 3)]
    is_on, conductances = False, []
    for v in voltage:
        is_on = v > 0.6 or (is_on and v > -0.4)
        conductances.append(1e-3 if is_on else 1e-5)
    cycles = dynode.characterize(dynode.Trace(None, voltage, voltage * conductances))
    assert_allclose(cycles["set_voltage"], [0.6] * 3, atol=0.015)
    assert_allclose(cycles.to_dataframe()["on resistance (Ohm)"], 1e3)
    assert len(cycles.plot().axes[0].lines) == 3


def test_a_model_has_the_cycles_of_its_own_simulation():
    model = dynode.load("wox")
    cycles = dynode.characterize(model.simulate(wave="triangle:1.3V,1Hz,cycles=4"), model)
    assert cycles.count >= 3
    assert_allclose(cycles.simulated["energy"], cycles["energy"], 0.01)
    assert cycles.distances.keys() == set(cycles.list_features())


def test_physical_summary():
    summary = dynode.load("sefet").physical_summary
    assert summary.retention == "volatile"
    assert summary.lines[0].text in str(dynode.load("sefet"))


@pytest.mark.filterwarnings("ignore::dynode.DynodeWarning")
def test_plots_show_the_signals(model, trace):
    assert_array_equal(trace.plot().axes[-1].lines[0].get_xydata().T, [trace.inputs, trace.outputs])
    measured, predicted = model.plot(trace).axes[1].lines
    assert_array_equal(measured.get_ydata(), trace.outputs)
    assert_array_equal(predicted.get_ydata(), model.evaluate(trace).predicted[0].outputs)
    assert len(model.simulate(trace, interval=True).plot().axes[1].collections) == 1


@pytest.mark.filterwarnings("ignore::dynode.DynodeWarning")
def test_reports_have_plots(model, trace):
    model.evaluate(trace).save_report("evaluation.html")
    model.save_report("fit.html", trace)
    assert all("<svg" in Path(name).read_text() for name in ("evaluation.html", "fit.html"))
