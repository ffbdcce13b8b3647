"""Reservoirs, against the command."""

import gc
import pickle
from pathlib import Path

import dynode
import numpy as np
import pytest
from numpy.testing import assert_allclose

pytestmark = pytest.mark.filterwarnings("ignore::dynode.DynodeWarning")


def create_reservoir(**options):
    return dynode.Reservoir(dynode.Task("sonds", step_count=300), "wox", node_count=5, **options)


def test_evaluation_equals_the_command(run_command):
    flags = "--steps 300 --device wox --nodes 5 --duty 0.8 --seeds 2 --seed 4 --threads 1"
    expected = run_command(f"reservoir sonds {flags}")
    result = create_reservoir(duty_cycle=0.8).evaluate(seed=4, seed_count=2, keep_states=True)
    gc.collect()
    assert result.test.mean["nmse"] == expected["test"]["nmse"]
    assert result.states.shape == (result.row_count, result.feature_count)
    assert (result.to_dataframe().role == "test").sum() == result.test_row_count
    assert len(result.plot().axes[0].lines) == 2
    result.save_report("report.html")
    assert "<svg" in Path("report.html").read_text()


def test_tuning_changes_the_configuration():
    reservoir = create_reservoir(low_level=0.5)
    before = reservoir.config.arrays[0]
    losses = reservoir.tune(trial_count=32)
    assert losses.final_loss < losses.initial_loss
    assert reservoir.config.arrays[0].step_duration != before.step_duration
    assert reservoir.config.arrays[0].low_level == before.low_level == 0.5


def test_a_sweep_point_equals_its_evaluation():
    sweep = create_reservoir().sweep({"duty": [0.5, 1], "nodes": [5]}, seed_count=1)
    expected = create_reservoir(duty_cycle=0.5).evaluate(seed_count=1).test.mean["nmse"]
    assert sweep.to_dataframe().set_index("duty")["test.mean.nmse"][0.5] == expected
    assert len(sweep.plot().axes) == 2


def test_a_series_in_memory_trains_and_applies(model):
    inputs = np.random.default_rng(0).uniform(size=300)
    series = dynode.Trace(np.arange(300), inputs, inputs + np.roll(inputs, 1) ** 2)
    reservoir = dynode.Reservoir(dynode.Task("series", series), [model, "wox"], read_noise=0)
    result = reservoir.evaluate(seed_count=1)
    applied = pickle.loads(pickle.dumps(result.trained)).apply(series)
    assert_allclose(applied.predicted[-50:], result.predicted[-50:], 1e-6)


def test_a_classifier_has_a_confusion_matrix():
    result = dynode.Reservoir("waveforms", "wox", node_count=3).evaluate(seed_count=1)
    assert np.trace(result.confusion) / result.confusion.sum() == result.test.mean["accuracy"]


def test_training_equals_the_command_and_exports(run_command):
    flags = "--steps 300 --device wox --nodes 4 --train --iterations 3 --seeds 1"
    expected = run_command(f"reservoir narma10 {flags}")
    reservoir = dynode.Reservoir(dynode.Task("narma10", step_count=300), "wox", node_count=4)
    assert reservoir.train(iteration_count=3).iteration_count == 3
    gc.collect()
    result = reservoir.evaluate(seed_count=1)
    assert result.test.mean["nmse"] == expected["test"]["nmse"]
    assert result.trained.export("nodes.h", name="nodes").name == "nodes"
    assert "nodes_step" in Path("nodes.h").read_text()


def test_a_closed_loop_has_a_forecast():
    task = dynode.Task("mackey-glass", step_count=600, is_closed_loop=True)
    result = dynode.Reservoir(task, "wox", node_count=4).evaluate(seed_count=1, skips_esn=True)
    forecast = result.to_dataframe().filter(like="forecast").dropna()
    assert len(forecast) > 0 and result.test.mean["valid_steps"] >= 0
