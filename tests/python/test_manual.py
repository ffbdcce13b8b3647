"""The Python examples of the manual and the README run as written."""

import re
from pathlib import Path

import dynode
import pytest

ROOT = Path(__file__).parents[2]


def run_examples(page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    namespace: dict = {}
    exec(compile("\n".join(blocks), page, "exec"), namespace)
    return namespace


@pytest.mark.filterwarnings("ignore::dynode.DynodeWarning")
def test_manual_examples_behave_as_documented():
    names = run_examples("notebooks-free-docs/python.md")
    assert names["scores"].nrmse < 0.05
    assert names["currents"][-1] == pytest.approx(names["current"], abs=1e-5)
    assert names["stepper"].outputs == pytest.approx(3e-4, rel=0.05)
    assert names["solution"].y[:, -1] == pytest.approx(names["run"].states[-1], abs=0.05)
    assert names["calibrated"].parameters["tau"] == pytest.approx(0.25, rel=0.05)
    assert ".subckt" in Path("device.sub").read_text().lower()


@pytest.mark.filterwarnings("ignore::dynode.DynodeWarning")
def test_readme_example_equals_the_command(trace, run_command):
    dynode.write("trace.csv", trace)
    names = run_examples("README.md")
    names["model"].save("model.h5")
    dynode.write("drive.csv", names["drive"])
    run_command("simulate model.h5 --drive drive.csv -o expected.csv")
    assert list(names["current"]) == list(dynode.read("expected.csv")[0].outputs)
    assert ".subckt" in Path("dev.sub").read_text().lower()
