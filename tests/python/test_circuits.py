"""Networks and the associative memory, against Ohm's law and the command."""

from pathlib import Path

import dynode
import pandas as pd
import pytest
from numpy.testing import assert_array_equal


def test_a_network_equals_the_command(run_command):
    flags = "--drive 1=sine:2V,5Hz --ground 4 --duration 0.2 --steps 50 --threads 1"
    expected = run_command(f"network lattice:2x2 {flags} -o out.csv")
    network = dynode.Network("lattice:2x2", sources={1: "sine:2V,5Hz"}, grounds=[4])
    result = network.run(duration=0.2, interval_count=50)
    frame = pd.read_csv("out.csv", float_precision="round_trip")
    pd.testing.assert_frame_equal(result.to_dataframe(), frame, False, check_exact=True)
    assert result.dissimilarity == {x["name"]: x["delta"] for x in expected["dissimilarity"]}
    assert len(result.plot().axes) == 3
    result.save_spectra("spectra.csv")
    assert "v2" in Path("spectra.csv").read_text()


@pytest.mark.filterwarnings("ignore::dynode.DynodeWarning")
def test_a_model_is_the_device_of_a_network(model):
    network = dynode.Network("lattice:1x2", device=model, sources={1: "sine:2V,0.1Hz"}, grounds=2)
    result = network.run(duration=5, interval_count=200)
    expected = model.simulate(result.times, result["v1"])
    assert result["i1"][50:] == pytest.approx(expected[50:], abs=0.02 * abs(expected).max())


def test_hopfield_counts_the_differing_units(run_command):
    result = dynode.run_hopfield([[1, -1, 1, -1], [1, 1, -1, -1]], trial_count=10)
    assert_array_equal(result.to_dataframe()["count"], [1, 1, 2, 2, 1, 1])
    assert_array_equal(result.plot().axes[0].images[0].get_array(), result.interactions)
    expected = run_command("hopfield --thickness 0.7mm --trials 200 --seed 2")
    with pytest.warns(dynode.DynodeWarning, match="thickness"):
        result = dynode.run_hopfield(dome={"thickness": 7e-4}, trial_count=200, seed=2)
    assert result.recall.any_pattern == expected["recall"]
