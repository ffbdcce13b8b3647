"""Times pandas' C reader and h5py on the same columns, and prints the seconds as JSON."""

import json
import sys
import timeit

import h5py
import pandas as pd


def read_csv() -> object:
    return pd.read_csv(sys.argv[1], engine="c", dtype="float64")


def read_hdf5() -> object:
    with h5py.File(sys.argv[2]) as file:
        return [file[name][:] for name in ("time", "voltage", "current")]


times = {
    "csv": min(timeit.repeat(read_csv, number=1, repeat=2)),
    "h5": min(timeit.repeat(read_hdf5, number=1, repeat=5)),
}
print(json.dumps(times))
