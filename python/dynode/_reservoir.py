"""Reservoir computing with device models as nodes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from . import structs
from ._data import Data, Path
from ._decoding import decode_struct
from ._encoding import document_options, encode_text
from ._job import Job
from ._library import borrow_pointer, call_checked, create_handle, ffi, lib
from ._model import Model
from ._progress import Progress
from ._reservoir_results import ReservoirResult, SweepResult, decode_reservoir_result


class Task:
    """The data of a prediction or classification task. `info` has its outputs and horizon."""

    @document_options("dn_task_options")
    def __init__(self, kind: str, data: Data = None, test: Data = None, **options: Any) -> None:
        """Generates or reads a task, such as "narma10", "mackey-glass", "series" or "classify".

        data, test: a path, table or Trace for "series", or a directory of recordings.
        """
        self._job = Job(options)
        task_options = self._job.create_options(
            "dn_task_options", kind=kind, data_path=data, test_path=test
        )
        handle = create_handle("dn_task", self._job)
        self._job.run(lib.dn_task_create, task_options, handle)
        self._pointer = borrow_pointer(handle[0], handle)
        self.info: structs.TaskInfo = decode_struct(
            "dn_task_info", lib.dn_task_describe(self._pointer), self._pointer
        )


class Reservoir:
    """Device nodes with an input encoding, for one task. Use it from one thread at a time."""

    @document_options("dn_reservoir_options")
    def __init__(
        self,
        task: Task | str,
        models: Model | Path | Sequence[Model | Path] | None = None,
        **options: Any,
    ) -> None:
        """Configures the reservoir. Levels are in the unit of a model's input 0, durations in s.

        task: a Task, or the name of a generated one.
        models: Models, model files or physics models' names, each of which gets its share of the
            nodes; or pass a Network as `network`.
        """
        self.task = task if isinstance(task, Task) else Task(task)
        self._options = {"models": models, **options}
        self._configure()

    def _configure(self, **defaults: Any) -> None:
        job = Job(self._options, parent=self.task._job)
        reservoir_options = job.create_options("dn_reservoir_options", **defaults)
        handle = create_handle("dn_reservoir", job, self.task)
        job.run(lib.dn_reservoir_create, reservoir_options, self.task._pointer, handle)
        self._pointer = borrow_pointer(handle[0], handle)

    def _create_job(self, options: Mapping[str, Any], progress: Progress, title: str) -> Job:
        return Job(options, progress, title, parent=self.task._job)

    def _copy_config(self) -> Any:
        """A result refers to its configuration, which must not change when the reservoir does."""
        return borrow_pointer(ffi.new("dn_reservoir *", self._pointer[0]), self._pointer)

    @property
    def config(self) -> structs.Reservoir:
        """A copy of the current configuration, with each device array's levels and timing."""
        copy = self._copy_config()
        config: structs.Reservoir = decode_struct("dn_reservoir", copy, copy)
        return config

    @document_options("dn_reservoir_evaluation_options")
    def evaluate(self, *, progress: Progress = None, **options: Any) -> ReservoirResult:
        """Trains and tests a readout for each seed; by default for seeds 0 to 4."""
        job, config = self._create_job(options, progress, "Simulating"), self._copy_config()
        evaluation_options = job.create_options("dn_reservoir_evaluation_options")
        handle = create_handle("dn_reservoir_result", config)
        job.run(lib.dn_reservoir_evaluate, config, self.task._pointer, evaluation_options, handle)
        return decode_reservoir_result(handle, config.array_count)

    @document_options("dn_tune_options")
    def tune(self, *, progress: Progress = None, **options: Any) -> structs.TuneResult:
        """Optimises the timing, levels and offsets in place, on validation data."""
        job, losses = self._create_job(options, progress, "Tuning"), ffi.new("dn_tune_result *")
        tune_options = job.create_options("dn_tune_options")
        job.run(lib.dn_reservoir_tune, self._pointer, self.task._pointer, tune_options, losses)
        result: structs.TuneResult = decode_struct("dn_tune_result", losses, losses)
        return result

    @document_options("dn_train_options")
    def train(self, *, progress: Progress = None, **options: Any) -> structs.TrainResult:
        """Optimises the input weights, coupling and timing in place, by gradients.

        A reservoir without a specified encoding is first configured anew with encoding="coupled".
        twin: a model to train through, instead of the reservoir's own.
        """
        if self.config.arrays and self.config.arrays[0].encoding != "coupled":
            self._configure(encoding="coupled")
        job, losses = self._create_job(options, progress, "Training"), ffi.new("dn_train_result *")
        train_options = job.create_options("dn_train_options")
        handle = create_handle("dn_reservoir", self._pointer)

        def adopt_weights() -> structs.TrainResult:
            self._pointer = borrow_pointer(handle[0], handle)
            result: structs.TrainResult = decode_struct("dn_train_result", losses, losses)
            return result

        arguments = (self._pointer, self.task._pointer, train_options, handle, losses)
        result: structs.TrainResult = job.run(
            lib.dn_reservoir_train, *arguments, finish=adopt_weights
        )
        return result

    def sweep(
        self, axes: Mapping[str, Sequence[float]], *, progress: Progress = None, **options: Any
    ) -> SweepResult:
        """Evaluates a grid, with the options of `evaluate`.

        axes: the values of each hyperparameter: step, duty, low, high, rest, offset, coupling,
            nodes, variation or read_noise.
        """
        job = self._create_job(options, progress, "Sweeping")
        config = job.keep(self._copy_config())
        sweep = job.keep(ffi.new("dn_sweep *", (config, self.task._pointer)))
        sweep.evaluation = job.create_options("dn_reservoir_evaluation_options")[0]
        grid = [{"hyperparameter": name, "values": values} for name, values in axes.items()]
        job.set_option("dn_sweep", sweep, "axes", grid)
        point_count, summary = ffi.new("size_t *"), ffi.new("dn_sweep_result *")
        call_checked(lib.dn_sweep_count_points, sweep, point_count)
        points = job.keep(ffi.new("dn_sweep_point[]", point_count[0]))
        job.run(lib.dn_sweep_run, sweep, 0, 1, points)
        job.run(lib.dn_sweep_summarize, sweep, points, summary)
        counts = {"axis_count": len(grid), "drive_range_count": self._pointer.array_count}
        result: SweepResult = decode_struct(
            "dn_sweep_result", summary, job, counts, axis_names=list(axes)
        )
        return result._set_report(job, lib.dn_report_add_sweep, summary)

    def save_stimulus(self, path: Path, seed: int = 0) -> None:
        """Writes the pulse train of one seed, for measurements on physical devices."""
        job = self._create_job({"seed": seed}, False, "")
        arguments = (self._pointer, self.task._pointer, job.take_seed(), encode_text(path))
        job.run(lib.dn_reservoir_write_stimulus, *arguments)
