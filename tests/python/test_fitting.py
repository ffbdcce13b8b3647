"""Fits, scores, exports and model files, against the command."""

import copy
import gc
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import dynode
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::dynode.DynodeWarning")


ENDLESS_FIT = {"optimizer": "adam", "iteration_count": 10**7, "thread_count": 1}


def test_every_kind_of_data_gives_the_model_of_the_command(trace_path, fit_quickly, run_command):
    run_command(f"fit {trace_path} --iterations 20 --threads 1 --seed 7 -o expected.h5")
    assert fit_quickly(trace_path, seed=7).to_bytes() == Path("expected.h5").read_bytes()
    (trace,) = dynode.read(trace_path)
    expected = dynode.load("expected.h5").simulate(trace)
    for data in (trace, [trace], pd.read_csv(trace_path, float_precision="round_trip")):
        assert_array_equal(fit_quickly(data, seed=7).simulate(trace), expected)
    assert not np.array_equal(fit_quickly(trace, seed=8).simulate(trace), expected)


def test_evaluation_equals_the_command(model, model_path, trace, trace_path, run_command):
    expected = run_command(f"eval {model_path} {trace_path} --warmup 10")
    result = model.evaluate(trace, warmup_sample_count=10)
    assert (result.nrmse, result.outputs[0].rmse) == (expected["nrmse"], expected["rmse"])
    residual = (result.predicted[0].outputs - trace.outputs)[10:]
    assert result.to_dataframe().rmse[0] == pytest.approx(np.sqrt(np.mean(residual**2)))
    assert pickle.loads(pickle.dumps(result)).nrmse == result.nrmse


def test_named_inputs_are_matched_to_the_model(trace, fit_quickly):
    inputs = {"V (V)": trace.inputs, "T (K)": 300 + trace.time}
    model = fit_quickly(dynode.Trace(trace.time, inputs, trace.outputs), iteration_count=2)
    expected = model.simulate(trace.time, np.transpose(list(inputs.values())))
    assert_array_equal(model.simulate(trace.time, dict(reversed(inputs.items()))), expected)


def test_export_equals_the_command(model, model_path, run_command):
    run_command(f"export {model_path} --to spice --dialect xyce --name cell -o expected.sub")
    result = model.export("actual.sub", to="spice", dialect="xyce", name="cell")
    assert Path("actual.sub").read_text() == Path("expected.sub").read_text()
    assert result.pins and result.verification is None
    verification = model.export("cell.h", to="c", check=True).verification
    assert verification.to_dataframe().status[0] == "passed"
    with pytest.raises(OSError, match="missing"):
        model.export("missing/cell.h", to="c")


def test_a_check_that_cannot_run_is_an_exception(model, monkeypatch):
    monkeypatch.setenv("DYNODE_NGSPICE", "./missing-ngspice")
    with pytest.raises(dynode.VerificationError, match="ngspice") as caught:
        model.export("cell.sub", to="spice", check=True)
    assert caught.value.result.pins and Path("cell.sub").exists()


@pytest.mark.parametrize("name", ["fitted", "sefet"])
def test_models_pickle(model, trace, name):
    model = model if name == "fitted" else dynode.load(name, tau_x=1)
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(restored.simulate(trace), model.simulate(trace))
    assert str(restored) == str(model)
    assert repr(restored.info) == repr(copy.deepcopy(model).info) == repr(model.info)
    with pytest.raises(dynode.DataError, match="truncated"):
        dynode.Model.from_bytes(model.to_bytes()[:-100])


def test_design_equals_the_command(model, model_path, run_command):
    run_command(f"design {model_path} --low -3 --high 3 --dt 0.5 --duration 20 --seed 2 -o w.csv")
    design = model.design(-3, 3, sample_interval=0.5, duration=20, seed=2)
    expected = pd.read_csv("w.csv", float_precision="round_trip")
    pd.testing.assert_frame_equal(design.to_dataframe(), expected, False, check_exact=True)
    assert design.total.after < design.total.before
    assert_array_equal(design.plot().axes[0].lines[0].get_ydata(), design.waveform[0].inputs)
    design.save_report("design.html")
    assert "<svg" in Path("design.html").read_text()


def test_the_notebook_summary_escapes_names(trace, fit_quickly):
    named = dynode.Trace(trace.time, trace.inputs, trace.outputs, input_names="<b>x (V)")
    html = fit_quickly(named, iteration_count=1)._repr_html_()
    assert "&lt;b&gt;x (V), trained from" in html and "<b>" not in html


def test_comparison_models_outlive_it(trace_path):
    trace = dynode.read(trace_path, decimation_factor=4)
    options = {"effort": "quick", "budget_fraction": 0.01, "thread_count": 1}
    comparison = dynode.compare(trace, test=trace, model_names=["state", "colloid"], **options)
    assert sorted(comparison.to_dataframe().name) == ["colloid", "state"]
    assert len(comparison.plot().axes[1].lines) == 3
    best, warmup = comparison.models[0], comparison.warmup_sample_count
    model, nrmse = best.model, best.score.nrmse
    del comparison, best
    gc.collect()
    assert model.evaluate(trace, warmup_sample_count=warmup).nrmse == pytest.approx(nrmse)


def test_fit_each_reports_every_device(trace, model):
    os.mkdir("wafer")
    for gain in (1, 2):
        dynode.write(
            f"wafer/{gain}.csv", dynode.Trace(trace.time, trace.inputs, gain * trace.outputs)
        )
    Path("wafer/3.csv").write_text("no numbers\n")
    batch = dynode.fit_each("wafer", "models", iteration_count=5, thread_count=1)
    assert list(batch.to_dataframe().status) == ["fitted", "fitted", "failed"]
    first, second, _ = (device.response for device in batch.devices)
    assert np.dot(first, second) / np.dot(first, first) == pytest.approx(2, rel=0.05)
    assert len(batch.plot().axes[0].lines) == 2


def test_a_progress_callback_stops_the_fit(trace):
    def continue_until_started(fraction, error):
        return fraction == 0

    model = dynode.fit(trace, progress=continue_until_started, **ENDLESS_FIT)
    assert model.fit_report.was_interrupted


def test_ctrl_c_stops_the_fit_and_keeps_its_model(trace_path):
    script = f"""
import signal, dynode
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    dynode.fit({str(trace_path)!r}, progress=True, **{ENDLESS_FIT})
except KeyboardInterrupt as interrupt:
    print(interrupt.partial_result.fit_report.was_interrupted)
"""
    command = [sys.executable, "-W", "ignore", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stderr and process.stderr.read(9) == b"\rFitting:"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == b"True\n"


def test_a_failed_load_prints_nothing_at_exit(model):
    Path("truncated.h5").write_bytes(model.to_bytes()[:-100])
    script = "import dynode\ntry: dynode.load('truncated.h5')\nexcept dynode.DataError: pass"
    assert subprocess.check_output([sys.executable, "-c", script], stderr=subprocess.STDOUT) == b""


def test_a_sweep_without_time_is_fitted_and_scored(trace, fit_quickly):
    frame = trace.to_dataframe().drop(columns="time (s)")
    model = fit_quickly(frame)
    assert model.info.is_speed_assumed and model.evaluate(frame, skip_baselines=True).nrmse < 0.2
    assert model.simulate(None, trace.inputs).shape == trace.outputs.shape
