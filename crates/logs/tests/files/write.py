"""Writes the binary test files with their formats' own libraries. Run it in this folder."""

import zipfile

import h5py  # type: ignore[import-untyped]
import numpy as np
import pandas as pd  # type: ignore[import-untyped]
import polars as pl
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]
from scipy.io import savemat  # type: ignore[import-untyped]

q = np.array([0.5, -1.25, 3.0])
u = np.array([1, -2, 300], dtype=np.int16)
both = np.column_stack([q, u])

np.save("matrix.npy", both)
np.save("fortran.npy", np.asfortranarray(both.astype(">f4")))
fields = [("q", "f8"), ("note", "U2"), ("u", "i2")]
np.save("records.npy", np.array(list(zip(q, ["a", "bc", "d"], u)), dtype=fields))
np.savez("plain.npz", q=q, u=u, Ts=0.01, wide=both.T, note=np.array([{}]))
np.savez_compressed("packed.npz", q=q, u=u, Ts=0.01, wide=both.T, note="text")

variables = {"q": q[:, None], "u": u, "Ts": 0.01, "wide": both.T, "note": "text"}
nested = {"s": {"inner": {"q": q}, "empty": np.zeros(0), "bad": [1.0, np.nan]}}
savemat("plain.mat", variables | nested)
savemat("packed.mat", variables | nested, do_compression=True)
savemat("cells.mat", {"runs": np.array([q, u[:2]], dtype=object)})

# MATLAB's version 7.3 layout: HDF5 after a 512-byte header, with the axes reversed.
with h5py.File("hdf5.mat", "w", userblock_size=512) as file:
    file.create_dataset("q", data=q[None, :], compression="gzip")
    file["u"], file["Ts"], file["wide"] = u[:, None], [[0.01]], both
    file["s/inner/q"], file["s/bad"] = q[None, :], [[1.0, np.nan]]
    file["note"] = np.array([[116], [120]], dtype=np.uint16)
    file["note"].attrs["MATLAB_class"] = np.bytes_("char")
with open("hdf5.mat", "r+b") as header:
    header.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")

elapsed = np.array([0, 500], dtype="m8[ms]")
date = np.datetime64("2027-01-02T10:00:00", "us") + elapsed
np.savez(
    "times.npz", date=date, elapsed=elapsed, unset=np.array([0, "NaT"], dtype="m8[ns]")
)

# Headers that promise gigabytes.
with h5py.File("huge-total.h5", "w") as file:
    for name in "qu":
        file.create_dataset(name, (90_000_000,), "f8", chunks=True)
with h5py.File("huge-chunk.h5", "w") as file:
    file.create_dataset("q", (10,), "f8", chunks=(90_000_000,), maxshape=(None,))
with zipfile.ZipFile("huge-total.npz", "w") as archive:
    for name in "qu":
        with archive.open(f"{name}.npy", "w") as member:
            promise = {"descr": "<f4", "fortran_order": False, "shape": (90_000_000,)}
            np.lib.format.write_array_header_1_0(member, promise)

savemat("version4.mat", variables, format="4")
channels = np.array([("q", q), ("u", u)], dtype=[("Name", "O"), ("Data", "O")])
savemat("structs.mat", {"run": {"Y": channels}}, do_compression=True)
with h5py.File("structs73.mat", "w", userblock_size=512) as file:
    names: list[np.ndarray] = list(np.array([[ord("q")], [ord("u")]], "u2"))
    for field, values in {"Name": names, "Data": [q, u]}.items():
        parts = [
            file.create_dataset(f"#refs#/{field}{k}", data=[values[k]]) for k in (0, 1)
        ]
        references = [[part.ref] for part in parts]
        file.create_dataset(f"run/Y/{field}", data=references, dtype=h5py.ref_dtype)
with open("structs73.mat", "r+b") as header:
    header.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")

done = np.array([False, True, False])
with h5py.File("plain.h5", "w") as file:
    file["joint/q"], file["u"], file["done"] = q, u.astype(">i4"), done
    file["records"] = np.load("records.npy")[["q", "u"]].astype(
        [("q", "f4"), ("u", "i2")]
    )
    file["square"], file["joint/t"] = [[1, 2], [3, 4]], [0, 500, 1000]
    file["joint/t"].attrs["units"] = "ms"
    file["note"], file["nothing"], file["circle"] = "text", h5py.Empty("f4"), file["/"]
    file["elsewhere"] = h5py.ExternalLink("absent.h5", "/")
    file.create_dataset("frames", (100_000, 100_000), "u1", chunks=(100, 100))

instants = np.datetime64("2027-01-02T10:00:00", "ns") + np.array(
    [0, 500, 1000], "m8[ms]"
)
frame = {"time": instants, "q": q, "u": u, "done": done, "note": ["a", "b", "c"]}
pd.DataFrame(frame).set_index("time").to_parquet("pandas.parquet")
pl.DataFrame(frame).write_parquet("polars.parquet")
extras = {
    "joint": [{"q": value} for value in q],
    "lists": [[1.0], [], [2.0, 3.0]],
    "gaps": [1.0, None, 3.0],
    "large": np.array([1, 2, 2**32 - 1], "u4"),
}
pq.write_table(
    pa.table(frame | extras),
    "pyarrow.parquet",
    compression="gzip",
    data_page_version="2.0",
    row_group_size=2,
)
elapsed = np.array([0, 500, 1000], "m8[ms]")
pd.DataFrame({"time": elapsed, "q": q}).to_parquet("durations.parquet")
pl.DataFrame({"q": pl.zeros(101_000_000, pl.Int8, eager=True)}).write_parquet(
    "huge-total.parquet", row_group_size=101_000_000, data_page_size=1 << 30
)
