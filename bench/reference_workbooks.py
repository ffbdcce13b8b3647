"""Writes a workbook of simulated rows with openpyxl, and prints the seconds to read it as JSON."""

import json
import math
import sys
import timeit
from pathlib import Path

import openpyxl

path, row_count = Path(sys.argv[1]), int(sys.argv[2])


def write_workbook() -> None:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(["time (s)", "voltage (V)", "current (A)"])
    for index in range(row_count):
        sheet.append([index / 1e6, 2 * math.sin(index / 50), 5e-6 * math.sin(index / 50 - 1)])
    workbook.save(path)


def read_workbook() -> object:
    """Uses openpyxl's fastest mode."""
    return list(openpyxl.load_workbook(path, read_only=True, data_only=True).active.values)


if not path.exists():
    write_workbook()
print(json.dumps({"xlsx": min(timeit.repeat(read_workbook, number=1, repeat=2))}))
