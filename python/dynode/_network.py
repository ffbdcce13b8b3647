"""Networks of two-terminal devices and resistors."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from . import _plotting, structs
from ._data import Path
from ._decoding import decode_struct
from ._encoding import document_options, encode_text
from ._job import Job
from ._library import borrow_pointer, create_handle, lib
from ._progress import Progress
from ._record import create_dataframe
from ._report import Reportable
from ._trace import Label

_MAX_PLOTTED_SIGNALS = 10


@dataclass(eq=False, repr=False)
class NetworkResult(structs.NetworkResult, Reportable):
    """The recorded signals of a network: values[probe, sample] at `times`, in SI units.

    labels: the name and unit of each probe, such as v5 (V) or r1_2 (Ohm).
    dissimilarity: by signal name, how much it differs from the sources, in [0, 1]; largest first.
    """

    labels: list[Label] = field(default_factory=list)
    dissimilarity: dict[str, float] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        """Returns the signal with this name, such as "v5"."""
        return self.values[{label.name: i for i, label in enumerate(self.labels)}[name]]

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with a row for each sample, and units in its column names."""
        signals = dict(zip(map(str, self.labels), self.values))
        return create_dataframe({"time (s)": self.times} | signals)

    def plot(self) -> Any:
        """Plots up to ten signals of each unit, the most dissimilar first. Returns the Figure."""
        labels = sorted(self.labels, key=lambda label: -self.dissimilarity.get(label.name, 0))
        units = list(dict.fromkeys(label.unit for label in self.labels))
        figure, axes = _plotting.create_figure(max(len(units), 1))
        for unit_axes, unit in zip(axes, units):
            names = [label.name for label in labels if label.unit == unit][:_MAX_PLOTTED_SIGNALS]
            series = {name: self[name] for name in names}
            _plotting.plot_series(unit_axes, self.times, series, "time (s)", unit)
        return figure

    def save_spectra(self, path: Path) -> None:
        """Writes the signals' amplitude spectra: as HDF5 if `path` ends in .h5, else as CSV."""
        self._write_file(lib.dn_network_write_spectra, path)


class Network:
    """A circuit of devices. It is immutable, so threads may share it."""

    @document_options("dn_network_options")
    def __init__(self, name: Path, **options: Any) -> None:
        """Builds a netlist file, "cube", "lattice:RxC", "lattice:RxCxL", "crossbar:RxC" or "mat:N".

        device: a Model, a model file or a physics model's name.
        sources: a dict from node to waveform, such as {1: "sine:2V,2Hz"}.
        grounds: a list of nodes.
        """
        self._job = Job(options)
        network_options = self._job.create_options("dn_network_options")
        handle = create_handle("dn_network", self._job)
        self._job.run(lib.dn_network_create, encode_text(name), network_options, handle)
        self._pointer = borrow_pointer(handle[0], handle)
        size = lib.dn_network_get_size(self._pointer)
        self.size: structs.NetworkSize = decode_struct("dn_network_size", size, size)

    def __repr__(self) -> str:
        return (
            f"<dynode.Network of {self.size.node_count} nodes, {self.size.branch_count} branches>"
        )

    def save(self, path: Path) -> None:
        """Writes a netlist that reproduces the network."""
        Job().run(lib.dn_network_save, self._pointer, encode_text(path))

    def _get_label(self, probe: Any) -> Label:
        label: Label = decode_struct(
            "dn_label", lib.dn_network_get_probe_label(self._pointer, probe), None
        )
        return label

    @document_options("dn_network_run_options")
    def run(self, *, progress: Progress = None, **options: Any) -> NetworkResult:
        """Runs a transient analysis. By default it records voltages, resistances and currents."""
        job = Job(options, progress, "Simulating", parent=self._job)
        run_options = job.create_options(
            "dn_network_run_options", recorded_signals=structs.MACROS["DN_NETWORK_DEFAULT_SIGNALS"]
        )
        handle = create_handle("dn_network_result", self)
        job.run(lib.dn_network_run, self._pointer, run_options, handle)
        source = handle[0]
        result: NetworkResult = decode_struct("dn_network_result", source, handle)
        result.labels = [self._get_label(source.probes[i]) for i in range(source.probe_count)]
        ranking = (source.ranking[i] for i in range(source.ranked_count))
        result.dissimilarity = {self._get_label(item.probe).name: item.delta for item in ranking}
        return result._set_report((job, handle), lib.dn_report_add_network, source, run_options)
