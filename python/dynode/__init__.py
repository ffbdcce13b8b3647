"""Small differential-equation models of devices, from their measured traces.

    model = dynode.fit("trace.csv", effort="quick")
    current = model.simulate(time, voltage)
    model.export("device.sub", to="spice")

Values are in SI units. Keyword options are the members of the C API's options structs, and each
function's docstring lists them. Every function that computes also takes `thread_count`.
"""

from . import structs
from ._batch_fit import Batch, fit_each
from ._characterization import Characteristics, MeasurementTable
from ._cycles import Cycles, characterize
from ._data import read, write
from ._design import Design
from ._evaluation import Evaluation
from ._export import ExportResult, ExportVerification
from ._fitting import ComparedModel, Comparison, compare, fit
from ._hopfield import HopfieldResult, run_hopfield
from ._library import (
    ArgumentError,
    CancelledError,
    DataError,
    DivergedError,
    DynodeWarning,
    Error,
    FileError,
    OutOfMemoryError,
    VerificationError,
)
from ._model import Model, list_physics_models, load
from ._network import Network, NetworkResult
from ._reservoir import Reservoir, Task
from ._reservoir_results import ReservoirResult, SweepResult, TrainedReservoir, load_reservoir
from ._simulation import Simulation, sample_wave
from ._stepper import Stepper
from ._trace import Label, Trace

__all__ = [
    "ArgumentError",
    "Batch",
    "CancelledError",
    "Characteristics",
    "ComparedModel",
    "Comparison",
    "Cycles",
    "DataError",
    "Design",
    "DivergedError",
    "DynodeWarning",
    "Error",
    "Evaluation",
    "ExportResult",
    "ExportVerification",
    "FileError",
    "HopfieldResult",
    "Label",
    "MeasurementTable",
    "Model",
    "Network",
    "NetworkResult",
    "OutOfMemoryError",
    "Reservoir",
    "ReservoirResult",
    "Simulation",
    "Stepper",
    "SweepResult",
    "Task",
    "Trace",
    "TrainedReservoir",
    "VerificationError",
    "characterize",
    "compare",
    "fit",
    "fit_each",
    "list_physics_models",
    "load",
    "load_reservoir",
    "read",
    "run_hopfield",
    "sample_wave",
    "structs",
    "write",
]


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module 'dynode' has no attribute '{name}'")
    from importlib.metadata import version

    return version("dynode")
