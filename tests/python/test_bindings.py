"""The generated declarations against the C compiler, and the conversion of options."""

import subprocess
import sys
from pathlib import Path

import dynode
import pytest
from dynode._job import Job
from dynode._library import ffi
from dynode.structs import MEMBERS

INCLUDE_DIRECTORY = Path(__file__).parents[2] / "include"


def test_struct_layouts_match_the_compiler():
    lines = ["#include <dynode/dynode.h>"]
    for name in MEMBERS.keys() & set(ffi.list_types()[0]):
        lines.append(f'_Static_assert(sizeof({name}) == {ffi.sizeof(name)}, "");')
        for member, field in ffi.typeof(name).fields:
            lines.append(f'_Static_assert(offsetof({name}, {member}) == {field.offset}, "");')
    assert len(lines) > 500
    command = ["cc", "-fsyntax-only", f"-I{INCLUDE_DIRECTORY}", "-xc", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


def test_import_loads_no_optional_package():
    script = "import sys, dynode; print({'pandas', 'matplotlib', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_options_set_their_counts_and_presence_flags():
    job = Job({"terminals": "transistor", "warmup_sample_count": 0, "hidden_widths": (4, 3)})
    options = job.create_options("dn_compare_options")
    assert options.fit.has_terminals and options.is_warmup_specified
    assert list(options.fit.hidden_widths)[:3] == [4, 3, 0]
    job = Job({"unit_overrides": {"I": "mA"}, "input_columns": ["V", 3], "dt": "5ms"})
    options = job.create_options("dn_read_options")
    assert (options.unit_override_count, options.input_count, options.dt) == (1, 2, 5e-3)
    assert ffi.string(options.unit_overrides[0]) == b"I=mA"
    assert ffi.string(options.input_columns[1]) == b"3"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effort": "fast"}, "effort='fast' is not one of: normal, quick, high"),
        ({"states": 2}, "did you mean 'state_count'"),
        ({"state_count": -1}, "state_count=-1"),
        ({"state_count": 1.5}, "state_count=1.5"),
        ({"state_count": 2**70}, "state_count="),
        ({"state_count": 1000}, "state_count"),
        ({"dropout": float("nan")}, "dropout must be a finite number"),
        ({"is_periodic": "no"}, "True or False"),
        ({"hidden_widths": [2] * 9}, "the maximum is 8"),
        ({"resume_model": 3}, "expected a dynode.Model"),
        ({"input_count": 3}, "'input_count' is not an option"),
        ({"thread_count": 10**6}, "thread_count=1000000"),
        ({"overrides": {"tau": 1}}, "'overrides' is not an option"),
        ({"dt": 1}, "dt applies to files and tables"),
    ],
)
def test_invalid_options_are_rejected_by_name(trace, options, message):
    with pytest.raises(dynode.ArgumentError, match=message) as caught:
        dynode.fit(trace, **options)
    assert "options." not in str(caught.value)


def test_docstrings_list_the_options():
    assert "effort (normal|quick|high)" in dynode.fit.__doc__
    assert "shunt_resistance (float): In ohms" in dynode.read.__doc__
