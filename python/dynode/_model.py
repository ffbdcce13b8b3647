"""Device models and their files."""

from __future__ import annotations

import itertools
import operator
import pathlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from . import (
    _characterization,
    _design,
    _evaluation,
    _export,
    _report,
    _simulation,
    _summary,
    structs,
)
from ._data import Data, Path, load_traces
from ._decoding import decode_struct
from ._dynamics import Dynamics
from ._encoding import document_options, encode_text, is_equation_text
from ._job import Job
from ._library import ArgumentError, borrow_pointer, create_handle, decode_text, ffi, lib
from ._record import tabulate_records
from ._stepper import Stepper

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._arrays import Array


class Model:
    """A device model, from dynode.fit or dynode.load. It is immutable, so threads may share it.

    info: its signals, trained ranges, scores, parameters and provenance, in SI units.
    fit_report: the iteration counts and duration of the fit that returned it, or None.
    """

    def __init__(self, pointer: Any, owner: Any = None) -> None:
        if not isinstance(pointer, ffi.CData) or not pointer:
            raise ArgumentError("a Model comes from dynode.fit or dynode.load")
        self._pointer = borrow_pointer(pointer, owner)
        self.info: structs.ModelInfo = decode_struct(
            "dn_model_info", lib.dn_model_describe(pointer), self._pointer
        )
        self.fit_report: structs.FitReport | None = None

    simulate = document_options("dn_solve_options", "dn_instance_parameters")(_simulation.simulate)
    evaluate = document_options("dn_evaluate_options", "dn_instance_parameters")(
        _evaluation.evaluate
    )
    characterize = document_options("dn_characterize_options")(_characterization.characterize)
    export = document_options("dn_export_options")(_export.export)
    design = document_options("dn_design_options")(_design.design)

    def __repr__(self) -> str:
        return f"<dynode.Model {self.info.structure_name}: {self.info.description}>"

    def __str__(self) -> str:
        return _summary.format_text(self)

    def _repr_html_(self) -> str:
        return _summary.format_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),), {"fit_report": self.fit_report}

    def save(self, path: Path) -> None:
        """Writes the model and its ensemble to an HDF5 file, atomically."""
        Job().run(lib.dn_model_save, self._pointer, encode_text(path))

    def to_bytes(self) -> bytes:
        """Returns the content of the file that `save` writes."""
        job = Job()
        return pathlib.Path(job.resolve_text("model", self)).read_bytes()

    @staticmethod
    def from_bytes(content: bytes) -> Model:
        """Loads the content of a model file."""
        job = Job()
        path = pathlib.Path(job.create_temporary_path("model.h5"))
        path.write_bytes(content)
        return load(path)

    @property
    def parameters(self) -> dict[str, float]:
        """The parameters of a physics model by name, in SI units; empty for a neural model."""
        return {parameter.name: parameter.value for parameter in self.info.parameters}

    @property
    def equations(self) -> str | None:
        """The equation file of a physics model, with its values; None for a surrogate."""
        return decode_text(lib.dn_get_equation_text(self._pointer)) or None

    @property
    def physics_info(self) -> structs.PhysicsInfo | None:
        """A physics model's source, states and determined combinations; None for a surrogate."""
        source = ffi.new("dn_physics_info *")
        if not lib.dn_get_physics_info(self._pointer, source):
            return None
        counts = {"parameter_description_count": len(self.info.parameters)}
        info: structs.PhysicsInfo = decode_struct("dn_physics_info", source, source, counts)
        return info

    @property
    def members(self) -> list[Model]:
        """The ensemble, best first, which begins with this model."""
        pointer = lib.dn_model_get_next_member(self._pointer)
        return [self, *(Model(pointer, self._pointer).members if pointer else [])]

    @property
    def initial_state(self) -> Array:
        """The default initial state [state], in the model's scaled units."""
        indices = range(self.info.state_count)
        return np.array([lib.dn_model_get_initial_state(self._pointer, i) for i in indices])

    @cached_property
    def physical_summary(self) -> structs.PhysicalSummary:
        """The retention, switching levels and passivity, found by simulating the model."""
        summary = ffi.new("dn_physical_summary *")
        Job().run(lib.dn_compute_physical_summary, self._pointer, summary)
        result: structs.PhysicalSummary = decode_struct("dn_physical_summary", summary, summary)
        return result

    @document_options("dn_draw_options")
    def draw(self, **options: Any) -> Model:
        """Returns a device or a sequence of cycles from this model's fitted variation."""
        job, handle = Job(options), create_handle("dn_model")
        draw_options = job.create_options("dn_draw_options")
        job.check_options()
        job.run(lib.dn_model_draw, self._pointer, draw_options, handle)
        return Model(handle[0], handle)

    @property
    def variation(self) -> structs.VariationInfo:
        """The devices and cycles that were learned, and the states that `draw` added."""
        source = lib.dn_model_describe_variation(self._pointer)
        info: structs.VariationInfo = decode_struct("dn_variation_info", source, self._pointer)
        return info

    def draw_states(self, seeds: Iterable[int]) -> Array:
        """Returns an initial state [instance, state] of a result of `draw` for each seed.

        Pass it to `create_stepper`. Devices differ only after draw(is_per_instance=True).
        """
        if not (self.variation.has_latent_states or self.variation.has_seed_state):
            raise ArgumentError(
                "draw_states requires a result of draw with is_stochastic or is_per_instance"
            )
        integers = [operator.index(seed) for seed in seeds]
        if not all(0 <= seed < 2**64 for seed in integers):
            raise ArgumentError("seeds must be in [0, 2**64)")
        states = np.empty((len(integers), self.info.state_count))
        for seed, state in zip(integers, states):
            lib.dn_model_draw_state(self._pointer, seed, ffi.from_buffer("double[]", state), 1)
        return states

    def create_stepper(
        self, inputs: ArrayLike = 0.0, state: ArrayLike | None = None, **options: Any
    ) -> Stepper:
        """Returns a Stepper, which describes the arguments."""
        return Stepper(self, inputs, state, **options)

    @cached_property
    def _dynamics(self) -> Dynamics:
        return Dynamics(self._pointer)

    def rhs(self, time: float, state: ArrayLike, inputs: Any) -> Array:
        """Returns d state / dt [state] per second, for solve_ivp with args=(inputs,).

        inputs: a number or [input] in SI units, or a function of the time in seconds that returns
            them. A model with delays also evaluates that function at earlier times.
        """
        return self._dynamics.compute_derivative(time, state, inputs)

    def jacobian(self, time: float, state: ArrayLike, inputs: Any) -> Array:
        """Returns d rhs[i] / d state[j] in 1/s. It takes the arguments of `rhs`."""
        return self._dynamics.compute_jacobian(time, state, inputs)

    def compute_outputs(
        self, time: float, state: ArrayLike, inputs: Any, input_slopes: Any = None
    ) -> Any:
        """Returns the output, or [output], in SI units. It takes the arguments of `rhs`.

        input_slopes: d inputs / dt per second, on which a capacitive current depends; default 0.
        """
        return self._dynamics.compute_outputs(time, state, inputs, input_slopes)

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each parameter of a physics model."""
        return tabulate_records(self.info.parameters)

    def plot(self, data: Data = None, **options: Any) -> Any:
        """Plots `evaluate(data)`, or `characterize()` without data. Returns the Figure."""
        if data is None:
            return self.characterize(**options).plot()
        return self.evaluate(data, skip_baselines=True, **options).plot()

    def save_report(self, path: Path, data: Data = None, **read_options: Any) -> None:
        """Writes an HTML page about the model, with its fit to the training `data` if given."""
        title, job = f"dynode {self.info.structure_name} model", Job(read_options)
        if data is None:
            job.check_options()
            _report.save_report(path, title, lib.dn_report_add_model, self._pointer)
        else:
            traces = load_traces(job, data, _simulation.create_read_options(job, self, True))
            _report.save_report(path, title, lib.dn_report_add_fit, self._pointer, traces)


def load(device: Path, overrides: Mapping[str, Any] | None = None, /, **named: Any) -> Model:
    """Loads a model file, or builds a physics model.

    device: a model file, a built-in model's name, an equation file, or the text of one.
    overrides, named: values in SI units of parameters, initial states and choices, such as
        load("wox", tau=0.05) or load("model.h5", R_s=500) for a series resistor in ohms.
    """
    job = Job()
    handle = create_handle("dn_model")
    strings = job.create_strings({**(overrides or {}), **named})
    text = encode_text(device)
    if is_equation_text(device):
        job.run(lib.dn_physics_create_from_text, text, ffi.NULL, strings, len(strings), handle)
    else:
        job.run(lib.dn_device_open, text, strings, len(strings), job.logger, handle)
    return Model(handle[0], handle)


def list_physics_models() -> list[str]:
    """Returns the names of the built-in physics models."""
    names = map(lib.dn_get_physics_model_name, itertools.count())
    return [decode_text(name) for name in itertools.takewhile(bool, names)]
