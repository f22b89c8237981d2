"""Writes the binary test files with NumPy, SciPy and h5py. Run it in this folder."""

import zipfile

import h5py  # type: ignore[import-untyped]
import numpy as np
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
