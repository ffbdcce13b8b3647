"""Checks an FMU of the threshold model against rules of the standard that its schema omits.

Usage: check_fmu.py FMU
"""

import ctypes
import math
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import fmpy
from fmpy.fmi1 import FMICallException
from fmpy.simulation import instantiate_fmu

directory = Path(fmpy.extract(sys.argv[1], unzipdir=Path("unzipped").resolve()))
description = fmpy.read_model_description(sys.argv[1])
version = int(description.fmiVersion[0])
variables = {variable.name: variable for variable in description.modelVariables}


def check_description():
    root = ElementTree.parse(directory / "modelDescription.xml").getroot()
    assert "Retention: non-volatile" in root.attrib["description"]
    assert len(root.findall(".//*[@reinit='true']")) == 1
    volt = root.findall(".//Unit[@name='V']/BaseUnit")[0].attrib
    assert volt == {"kg": "1", "m": "2", "s": "-3", "A": "-1"}
    for interface in ("ModelExchange", "CoSimulation") if version == 2 else ():
        assert root.findall(interface)[0].get("canNotUseMemoryManagementFunctions") == "true"


def get_strong_symbols(*flags):
    source = directory / "sources/model.c"
    command = ["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", *flags, "-c", source, "-o", "m.o"]
    subprocess.run(command, check=True)
    lines = subprocess.check_output(["nm", "-g", "--defined-only", "m.o"], text=True).splitlines()
    return {line.split()[2] for line in lines if line.split()[1] != "W"}


def check_function_prefix():
    unprefixed = get_strong_symbols(f"-DFMI{version}_OVERRIDE_FUNCTION_PREFIX")
    assert len(unprefixed) == {2: 44, 3: 75}[version]
    assert get_strong_symbols() == {f"dev_{name}" for name in unprefixed}


def check_failures_are_logged_and_harmless():
    messages = []

    def record_message(*arguments):
        messages.append(ctypes.string_at(arguments[-1]).decode())

    fmu = instantiate_fmu(str(directory), description, "CoSimulation", logger=record_message)
    set_values = fmu.setReal if version == 2 else fmu.setFloat64
    get_values = fmu.getReal if version == 2 else fmu.getFloat64

    def expect_failure(name, value, text):
        try:
            set_values([variables[name].valueReference], [value])
        except FMICallException:
            assert text in messages.pop(), text
        else:
            raise AssertionError(f"{name}={value} was accepted")

    expect_failure("time_scale", -1, "time_scale=-1")
    fmu.enterInitializationMode()
    fmu.exitInitializationMode()
    set_values([variables["voltage"].valueReference], [1.0])
    expect_failure("voltage", math.nan, "not finite")
    expect_failure("gain", 2, "after initialisation")
    fmu.doStep(0.0, 0.01)
    assert math.isclose(get_values([variables["current"].valueReference])[0], 1e-4)
    assert not messages


check_description()
check_function_prefix()
check_failures_are_logged_and_harmless()
