"""Library calls with keyword options, warnings, progress and cancellation."""

from __future__ import annotations

import difflib
import numbers
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from ._encoding import Encoder, is_equation_text, list_options
from ._library import ArgumentError, call_checked, decode_message, emit_warning, ffi, lib
from ._progress import Progress, ProgressDisplay
from .structs import MEMBERS

_POLL_SECONDS = 0.1
_CANCEL_TIMEOUT_SECONDS = 3.0
_MAX_THREAD_COUNT = 1024


def _append_message(context: Any, message: Any) -> None:
    ffi.from_handle(context).append(decode_message(message))


_LOGGER_CALLBACK = ffi.callback("void(void *, const char *)", _append_message)


class Job(Encoder):
    """The options and callbacks of one function of this package.

    Each keyword in `options` sets the member of that name in every struct from create_options. An
    object that the library creates from these structs must keep the job alive.
    """

    def __init__(
        self,
        options: Mapping[str, Any] | None = None,
        progress: Progress = False,
        title: str = "",
        counts: Mapping[str, int] | None = None,
        parent: Job | None = None,
    ) -> None:
        """`parent` created an object that this job uses, and that may log further warnings."""
        super().__init__(counts)
        self.keep(parent)
        self.options = {key: value for key, value in (options or {}).items() if value is not None}
        self.messages: list[str] = parent.messages if parent else []
        context = self.keep(ffi.new_handle(self.messages))
        self.logger = ffi.new("dn_logger *", (_LOGGER_CALLBACK, context))
        self._progress_state = ffi.new("dn_polled_progress *")
        self.monitor = ffi.new("dn_progress_monitor *")
        self.monitor[0] = lib.dn_polled_progress_init(self._progress_state)
        self._progress, self._title = progress, title
        self._known_names = {"thread_count"}
        thread_count = self.options.get("thread_count", 0)
        if thread_count not in range(_MAX_THREAD_COUNT + 1):
            raise ArgumentError(
                f"thread_count={thread_count!r} is outside [0, {_MAX_THREAD_COUNT}]"
            )
        self._thread_count = int(thread_count)

    def create_options(self, type_name: str, initial: Any = None, **defaults: Any) -> Any:
        """Returns a struct with the job's options, which override `defaults` and `initial`."""
        struct = self.keep(ffi.new(f"{type_name} *", initial))
        self._connect_callbacks(type_name, struct)
        names = list_options(type_name).keys()
        self._known_names.update(names)
        options = {name: value for name, value in self.options.items() if name in names}
        for name, value in (defaults | options).items():
            if value is not None:
                self.set_option(type_name, struct, name, value)
        return struct

    def _connect_callbacks(self, type_name: str, struct: Any) -> None:
        callbacks = {"dn_logger": self.logger[0], "dn_progress_monitor": self.monitor[0]}
        for member in MEMBERS[type_name]:
            if member.kind != "struct" or member.shape:
                continue
            if member.type_name in callbacks:
                setattr(struct, member.name, callbacks[member.type_name])
            elif member.type_name.endswith("_options"):
                self._connect_callbacks(member.type_name, getattr(struct, member.name))

    def take_option(self, name: str, default: Any = None) -> Any:
        """Returns an option that the caller uses itself."""
        self._known_names.add(name)
        return self.options.get(name, default)

    def take_seed(self) -> int:
        seed = self.take_option("seed", 0)
        if not isinstance(seed, numbers.Integral) or not 0 <= int(seed) < 2**64:
            raise ArgumentError(f"seed must be an integer in [0, 2**64); got {seed!r}")
        return int(seed)

    def check_options(self) -> None:
        """Fails if an option belongs to none of the structs that were created."""
        for name in self.options.keys() - self._known_names:
            known_names = sorted(self._known_names)
            suggestions = [known for known in known_names if name.rstrip("s") in known]
            suggestions += difflib.get_close_matches(name, known_names)
            raise ArgumentError(
                f"'{name}' is not an option of this call; "
                + (f"did you mean '{suggestions[0]}'? " if suggestions else "")
                + f"its options are: {', '.join(known_names)}"
            )

    def create_temporary_path(self, name: str) -> str:
        """Returns a path in a private directory that is removed with the job."""
        directory = tempfile.mkdtemp(prefix="dynode-")
        weakref.finalize(self, shutil.rmtree, directory, ignore_errors=True)
        return os.path.join(directory, name)

    def encode_object(self, type_name: str, value: Any) -> Any:
        if type_name == "dn_model" and isinstance(value, (str, os.PathLike)):
            from ._model import load

            value = load(value)
        return super().encode_object(type_name, value)

    def resolve_text(self, name: str, value: Any) -> Any:
        """Saves a model or data that is given where the library takes the path of a file."""
        from ._data import is_path, write
        from ._model import load

        if name == "device" and is_equation_text(value):
            value = load(value)
        is_model = hasattr(value, "_pointer")
        if not is_model and (is_path(value) or not name.endswith("_path")):
            return value
        path = self.create_temporary_path(f"{name.removesuffix('_path')}.h5")
        if is_model:
            value.save(path)
        else:
            write(path, value)
        return path

    def run(
        self,
        function: Callable[..., int],
        *arguments: Any,
        finish: Callable[[], Any] = lambda: None,
    ) -> Any:
        """Calls a library function on a worker thread, and returns finish().

        The calling thread stays in Python, where it shows progress and receives KeyboardInterrupt.
        That cancels the call, and gets the attribute partial_result: finish(), or None if the call
        has no result. A call that does not stop in time continues in the background.
        """
        finished, errors = threading.Event(), []

        def call_function() -> None:
            try:
                if self._thread_count:
                    lib.omp_set_num_threads(self._thread_count)  # applies to this thread only
                call_checked(function, *arguments)
            except Exception as error:
                errors.append(error)
            finally:
                finished.set()

        self.check_options()
        display = ProgressDisplay(self._title, self._progress)
        try:
            threading.Thread(target=call_function, name="dynode", daemon=True).start()
            self._wait_until_finished(finished, display)
        except BaseException as interrupt:
            lib.dn_polled_progress_cancel(self._progress_state)
            has_result = finished.wait(_CANCEL_TIMEOUT_SECONDS) and not errors
            vars(interrupt)["partial_result"] = finish() if has_result else None
            raise
        finally:
            display.erase()
            self.emit_warnings()
        if errors:
            raise errors.pop()
        return finish()

    def _wait_until_finished(self, finished: threading.Event, display: ProgressDisplay) -> None:
        is_finished = False
        while not is_finished:
            is_finished = finished.wait(_POLL_SECONDS)
            latest = lib.dn_polled_progress_get(self._progress_state)
            if not display.update(latest.fraction, latest.error):
                lib.dn_polled_progress_cancel(self._progress_state)

    def emit_warnings(self) -> None:
        while self.messages:
            emit_warning(self.messages.pop(0))
