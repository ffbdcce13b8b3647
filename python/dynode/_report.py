"""The library's HTML reports."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ._data import Path
from ._encoding import encode_text
from ._job import Job
from ._library import Error, borrow_pointer, call_checked, create_handle, ffi, lib

Result = TypeVar("Result", bound="Reportable")


def save_report(path: Path, title: str, add_section: Callable[..., int], *arguments: Any) -> None:
    report = create_handle("dn_report")
    call_checked(lib.dn_report_create, encode_text(title), report)
    job = Job()
    job.keep(report)
    if ffi.typeof(add_section).result.kind == "void":
        add_section(report[0], *arguments)
    else:
        job.run(add_section, report[0], *arguments)
    job.run(lib.dn_report_save, report[0], encode_text(path))


class Reportable:
    """A result that the library can render."""

    def _set_report(
        self: Result, owner: Any, add_section: Callable[..., int], *arguments: Any
    ) -> Result:
        """`owner` keeps alive the memory that `arguments` point to."""
        self._report = (add_section, (borrow_pointer(arguments[0], owner), *arguments[1:]))
        return self

    def _get_report(self) -> tuple[Callable[..., int], tuple[Any, ...]]:
        if not hasattr(self, "_report"):
            raise Error("this result has no such file; a copied or unpickled one never has")
        return self._report

    def _write_file(self, write: Callable[..., int], path: Path) -> None:
        """Calls a writer that takes the C struct of this result and a path."""
        _, arguments = self._get_report()
        Job().run(write, arguments[0], encode_text(path))

    def save_report(self, path: Path) -> None:
        """Writes a self-contained HTML page with a summary and plots."""
        add_section, arguments = self._get_report()
        save_report(path, f"dynode {type(self).__name__}", add_section, *arguments)
