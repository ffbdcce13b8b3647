"""Writes the files in binary/ with the libraries that users write such files with.

Needs NumPy, SciPy, h5py, hdf5plugin, netCDF4, openpyxl, XlsxWriter, xlwt and LibreOffice. BIFF2
and TDMS are packed here from their specifications. The values are invented.
Files named same_* all hold TIME, VOLTAGE and CURRENT.
"""

import datetime
import gzip
import os
import shutil
import struct
import subprocess
import tempfile
import zipfile
from pathlib import Path

import h5py
import hdf5plugin
import netCDF4
import numpy as np
import openpyxl
import scipy.io
import scipy.sparse
import xlsxwriter
import xlwt

TIME = np.array([0, 0.01, 0.02, 0.03])
VOLTAGE = np.array([0, 0.5, -1, 1.5])
CURRENT = np.array([1, 2, 3, 4]) * 1e-3
COLUMNS = {"time": TIME, "voltage": VOLTAGE, "current": CURRENT}
HEADINGS = ["Time (s)", "Voltage (V)", "Current (µA)"]
ROWS = np.column_stack([TIME, VOLTAGE, CURRENT * 1e6]).tolist()
START = datetime.datetime(2026, 3, 31, 23, 59, 59, 980000)
TIMESTAMPS = [START + datetime.timedelta(seconds=seconds) for seconds in TIME]


def write_openpyxl(name, rows, headings=HEADINGS, **options):
    workbook = openpyxl.Workbook(**options)
    sheet = workbook.create_sheet("Data")
    for row in [headings, *rows]:
        sheet.append(row)
    workbook.save(name)


def convert_with_libreoffice(source, name):
    with tempfile.TemporaryDirectory() as directory:
        extension = Path(name).suffix[1:]
        command = ["soffice", "--headless", "--convert-to", extension, "--outdir", directory]
        subprocess.run([*command, source], check=True)
        shutil.move(Path(directory) / f"{Path(source).stem}.{extension}", name)


def write_workbooks():
    write_openpyxl("same_streamed.xlsx", ROWS, write_only=True)
    write_openpyxl("same_text.xlsx", [[f" {value} " for value in row] for row in ROWS])
    write_openpyxl(
        "same_dates.xlsx", [[t, *row[1:]] for t, row in zip(TIMESTAMPS, ROWS, strict=True)]
    )
    rows = [[t.date(), t.time(), *row[1:]] for t, row in zip(TIMESTAMPS, ROWS, strict=True)]
    write_openpyxl("same_date_and_time.xlsx", rows, headings=["Date", "Time", *HEADINGS[1:]])
    rows = [[t.time(), row[1], "=(ROW()-1)*1000"] for t, row in zip(TIMESTAMPS, ROWS, strict=True)]
    write_openpyxl("uncalculated.xlsx", rows)
    for extension in ("xls", "xlsx"):
        convert_with_libreoffice("uncalculated.xlsx", f"same_formulas.{extension}")

    with xlsxwriter.Workbook("placeholder_results.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate([HEADINGS, *[[*row[:2], "=1+1"] for row in ROWS]]):
            sheet.write_row(index, 0, row)

    workbook = xlwt.Workbook()
    notes = workbook.add_sheet("Settings")
    for index in range(3):  # so that shared strings cross CONTINUE records
        notes.write(index, 0, "Ωx"[index % 2] * (4200 + index))
    sheet = workbook.add_sheet("Data")
    sheet.write_rich_text(2, 3, ["Current ", ("(µA)", xlwt.easyfont("bold on"))])
    sheet.write(2, 1, HEADINGS[0])
    sheet.write(2, 2, HEADINGS[1])
    for index, (timestamp, row) in enumerate(zip(TIMESTAMPS, ROWS, strict=True), start=3):
        serial = (timestamp - datetime.datetime(1899, 12, 30)) / datetime.timedelta(days=1)
        sheet.write(index, 1, serial, xlwt.easyxf(num_format_str="hh:mm:ss.000"))
        sheet.write(index, 2, row[1], xlwt.easyxf(num_format_str='0.0 "mV/s"'))
        sheet.write(index, 3, row[2])
    workbook.save("same_clock.xls")

    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Data")
    for row_index, row in enumerate([HEADINGS, *ROWS]):
        for column_index, value in enumerate(row):
            sheet.write(row_index, column_index, value)
    Path("same_bare.xls").write_bytes(workbook.get_biff_data())


def write_biff2():
    """Writes records directly, column by column, as instrument firmware does."""
    records = [(0x09, struct.pack("<HH", 2, 0x10))]
    for column, (heading, *values) in enumerate(zip(HEADINGS, *ROWS, strict=True)):
        label = heading.encode("cp1252")
        records.append((0x04, struct.pack("<HH3xB", 0, column, len(label)) + label))
        for row, value in enumerate(values, start=1):
            records.append((0x03, struct.pack("<HH3xd", row, column, value)))
    records.append((0x0A, b""))
    content = b"".join(struct.pack("<HH", kind, len(data)) + data for kind, data in records)
    Path("same_biff2.xls").write_bytes(content)


def pack_tdms_segment(flags, objects, data, size=None):
    """Follows NI's "TDMS File Format Internal Structure". An object is (path, index, properties),
    and an index is a struct format followed by its values."""
    order = ">" if flags & 0x40 else "<"

    def pack_string(text):
        return struct.pack(order + "I", len(text.encode())) + text.encode()

    metadata = struct.pack(order + "I", len(objects)) if objects else b""
    for path, (index_format, *index), properties in objects:
        metadata += pack_string(path) + struct.pack(order + index_format, *index)
        metadata += struct.pack(order + "I", len(properties))
        for name, value in properties.items():
            metadata += pack_string(name)
            if isinstance(value, str):
                metadata += struct.pack(order + "I", 0x20) + pack_string(value)
            elif isinstance(value, int):
                metadata += struct.pack(order + "II", 7, value)
            else:
                metadata += struct.pack(order + "Id", 10, value)
    sizes = struct.pack(order + "IQQ", 4713, size or len(metadata + data), len(metadata))
    return b"TDSm" + struct.pack("<I", flags) + sizes + metadata + data


def write_tdms():
    no_data, unchanged = ("I", 0xFFFFFFFF), ("I", 0)
    voltage, current, time = (f"/'Dr. T''s run'/'{name}'" for name in ("ai0", "ai1", "Stamp"))
    volts = {"unit_string": "Volts", "wf_increment": 0.01}
    amperes = {"unit_string": "Amps", "wf_increment": 0.01}
    one_double = ("IIIQ", 20, 10, 1, 1)
    pairs = np.column_stack([VOLTAGE, CURRENT])

    objects = [("/", no_data, {"name": "run"}), (voltage, one_double, volts)]
    objects += [(current, one_double, amperes), ("/'a'/'b'", ("IIIQQ", 28, 0x20, 1, 1, 6), {})]
    segments = [
        pack_tdms_segment(0x0E, objects, pairs[0].tobytes() + b"\2\0\0\0ok"),
        pack_tdms_segment(0x0A, [("/'a'/'b'", no_data, {})], pairs[1].tobytes()),
        pack_tdms_segment(0x08, [], pairs[2].tobytes()),
        pack_tdms_segment(
            0x0E, [(current, unchanged, {}), (voltage, unchanged, {})], pairs[3, ::-1].tobytes()
        ),
    ]
    Path("same_segments.tdms").write_bytes(b"".join(segments))

    objects = [(voltage, ("IIIQ", 20, 9, 1, 2), volts), (current, ("IIIQ", 20, 10, 1, 2), amperes)]
    chunks = [
        VOLTAGE[k : k + 2].astype(">f4").tobytes() + CURRENT[k : k + 2].astype(">f8").tobytes()
        for k in (0, 2)
    ]
    Path("same_big_endian.tdms").write_bytes(pack_tdms_segment(0x4E, objects, b"".join(chunks)))

    objects = [(time, ("IIIQ", 20, 0x44, 1, 1), {})]
    objects += [(voltage, one_double, {"unit_string": "V", "wf_increment": 1.0})]
    objects += [(current, one_double, {"unit_string": "A", "wf_increment": 1.0})]
    rows = [
        (int((3.98 + t) * 2**64) + (3_900_000_000 << 64)).to_bytes(16, "little") + pair.tobytes()
        for t, pair in zip(TIME, pairs, strict=True)
    ]
    content = pack_tdms_segment(0x2E, objects, b"".join(rows) + bytes(20), size=2**64 - 1)
    Path("same_interrupted.tdms").write_bytes(content)

    def get_daqmx_index(offset):
        return ("IIIQ" + "I" * 8, 0x1269, 0xFFFFFFFF, 1, 2, 1, 3, 0, offset, 0, 0, 1, 6)

    scales: dict[str, object] = {
        "NI_Scaling_Status": "unscaled",
        "NI_Scale[1]_Scale_Type": "Linear",
    }
    scales |= {"NI_Scale[1]_Linear_Slope": 0.5, "NI_Scale[1]_Linear_Y_Intercept": -1.0}
    scales |= {"NI_Scale[1]_Linear_Input_Source": 0, "NI_Number_Of_Scales": 2}
    shunt = {"NI_Scale[2]_Scale_Type": "Polynomial", "NI_Scale[2]_Polynomial_Input_Source": 1}
    shunt |= {f"NI_Scale[2]_Polynomial_Coefficients[{k}]": k * 1e-3 for k in (0, 1)}
    shunt |= {"NI_Scale[2]_Polynomial_Coefficients_Size": 2, "NI_Number_Of_Scales": 3}
    objects = [(voltage, get_daqmx_index(4), volts | scales)]
    objects += [(current, get_daqmx_index(0), amperes | scales | shunt)]
    codes = np.int16(np.column_stack([CURRENT * 2e3 + 2, TIME, VOLTAGE * 2 + 2]))
    Path("same_daqmx.tdms").write_bytes(pack_tdms_segment(0xAE, objects, codes.tobytes()))


def write_numpy():
    matrix = np.column_stack([TIME, VOLTAGE, CURRENT])
    np.save("same_matrix.npy", matrix)
    np.save("same_rows.npy", np.asfortranarray(matrix.T[None].astype(">f4")))
    fields = [("Time", "M8[ns]"), ("note", "U3"), ("V", "f2"), ("I (µA)", ">i2")]
    rows = [(t, "abc", row[1], row[2]) for t, row in zip(TIMESTAMPS, ROWS, strict=True)]
    np.save("same_records.npy", np.array(rows, dtype=np.dtype(fields, align=True)))
    np.savez_compressed("same_vectors.npz", current=CURRENT, voltage=VOLTAGE, dt=0.01)
    np.savez("same_unnamed.npz", TIME, VOLTAGE, CURRENT)
    np.savez(
        "same_named.npz",
        data=np.array(ROWS)[:, ::-1],
        columns=["I", "V", "t"],
        units=["µA", "V", "s"],
    )
    np.save("objects.npy", np.array(COLUMNS))


def write_compressed_text():
    text = "".join(",".join(map(str, row)) + "\n" for row in [HEADINGS, *ROWS])
    Path("same_text.csv.gz").write_bytes(gzip.compress(text.encode()))
    with zipfile.ZipFile("same_text.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("run/sweep.csv", text)


def write_hdf5():
    filters = {
        "same_lzf.h5": {"compression": "lzf", "shuffle": True},
        "same_blosc.h5": hdf5plugin.Blosc(cname="zstd"),
        "unknown_filter.h5": hdf5plugin.Zstd(),
    }
    for name, options in filters.items():
        with h5py.File(name, "w", libver=("v108", "v110")) as file:
            for key, values in COLUMNS.items():  # long chunks, so that they do compress
                file.create_dataset(key, data=values, chunks=(512,), maxshape=(None,), **options)

    with tempfile.NamedTemporaryFile() as live, h5py.File(live.name, "w", libver="v110") as file:
        for key, values in COLUMNS.items():
            data = np.append(values, [1] * (key == "time"))
            file.create_dataset(key, data=data, chunks=(4,), maxshape=(None,))
        file.swmr_mode = True
        file.flush()
        shutil.copyfile(live.name, "same_swmr.h5")

    with h5py.File("same_nexus.nxs", "w", libver=("v108", "v110")) as file:
        group = file.create_group("entry/data")
        group.attrs.update(NX_class="NXdata", signal="current")
        group.update(time=TIME, voltage=np.int16(VOLTAGE * 2), voltage_scaling_factor=0.5)
        group.update(current=np.int32(CURRENT * 1e6 - 100), scaling_factor=1e-6, offset=100)

    with h5py.File("complex.h5", "w", libver=("v108", "v110")) as file:
        file.update({**COLUMNS, "current": CURRENT + 1j * VOLTAGE})


def write_netcdf():
    with netCDF4.Dataset("fill_values.nc", "w") as file:
        file.createDimension("time", 4)
        file.createVariable("time", "f8", "time")[:] = TIME
        file.createVariable("voltage_a", "f4", "time")[:3] = VOLTAGE[:3]
        counts = file.createVariable("voltage_b", "i2", "time")
        counts.scale_factor = 0.5
        counts[1:] = VOLTAGE[1:]
        current = file.createVariable("current", "f4", "time", fill_value=-1)
        current.setncattr("missing_value", np.array([-999.9, -888], "f4"))
        current.valid_max = np.float32(5)
        current[:] = [-1, -999.9, 6, 4]

    with netCDF4.Dataset("unlimited.nc", "w") as file:
        file.createDimension("time", None)
        for key, values in {**COLUMNS, "current": CURRENT[:3]}.items():
            file.createVariable(key, "f8", "time", chunksizes=[4])[:] = values


def write_matlab():
    deep = {key: values.reshape(1, 1, -1) for key, values in COLUMNS.items()}
    scipy.io.savemat("same_deep.mat", deep, do_compression=True)
    scipy.io.savemat("version4.mat", COLUMNS, format="4")
    others = {"cube": np.zeros((2, 2, 2)), "mask": scipy.sparse.eye(3).tocsc()}
    scipy.io.savemat("complex.mat", {**COLUMNS, "current": CURRENT + 1j * VOLTAGE, **others})


os.chdir(Path(__file__).parent / "binary")
write_workbooks()
write_biff2()
write_tdms()
write_numpy()
write_compressed_text()
write_hdf5()
write_netcdf()
write_matlab()
