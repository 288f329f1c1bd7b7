"""Writers of small data sets in the layouts that the RadioLLM paper's sets are published in."""

import json
import pickle
import struct

import numpy as np


def noise(*shape, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(np.complex64)


def planes(iq, axis=1):
    return np.stack([iq.real, iq.imag], axis)


def python2_pickle(groups, protocol):
    """What Python 2 writes, in protocol 0 or 2, for {(modulation, SNR): float32 array}."""

    def text(value):
        if protocol:
            return b"T" + struct.pack("<i", len(value)) + value
        return b"S" + repr(value)[1:].encode() + b"\n"

    def numbers(*values):
        return b"".join(b"I%d\n" % value for value in values)

    dtype = b"cnumpy\ndtype\n(" + text(b"f4") + numbers(0, 1) + b"tR"
    dtype += b"(" + numbers(3) + text(b"<") + b"NNN" + numbers(-1, -1, 0) + b"tb"
    out = b"\x80\x02}" if protocol else b"(dp0\n"
    for (label, snr_db), array in groups.items():
        out += b"(" + text(label.encode()) + numbers(snr_db) + b"t"
        out += b"cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(I0\nt" + text(b"b")
        out += b"tR(I1\n(" + numbers(*array.shape) + b"t" + dtype + b"I00\n"
        out += text(array.astype("<f4").tobytes()) + b"tbs"
    return out + b"."


def write_pickle(path, content, protocol=4):
    path.write_bytes(pickle.dumps(content, protocol))
    return path


def write_hdf5(path, **arrays):
    import h5py

    with h5py.File(path, "w") as file:
        file.update(arrays)
    return path


def write_mat73(path, **arrays):
    """Axes reversed, complex as a compound, text as codes and a list as a cell array."""
    import h5py

    def put(file, name, array):
        kind = "double"
        if isinstance(array, list):
            cells = [put(file, f"#refs#/{n}", np.array([text])).ref for n, text in enumerate(array)]
            kind, array = "cell", np.array(cells, h5py.ref_dtype)[:, None]
        elif array.dtype.kind == "U":
            width = max(map(len, array))
            kind, array = "char", np.uint16([[*map(ord, text.ljust(width))] for text in array])
        elif array.dtype.kind == "c":
            array = array.astype("<c16").view([("real", "<f8"), ("imag", "<f8")])
        stored = file.create_dataset(name, data=array.T, compression="gzip")
        stored.attrs["MATLAB_class"] = np.bytes_(kind)
        return stored

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            put(file, name, array)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


def write_npys(folder, prefix="", **arrays):
    folder.mkdir(exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{prefix}{name}.npy", array)
    return folder


def write_oracle(folder, serial, run, iq, rate=5e6):
    """The metadata says cf32, whatever `iq` is."""
    folder.mkdir(exist_ok=True)
    path = folder / f"WiFi_air_X310_{serial}_2ft_run{run}.sigmf-data"
    iq.tofile(path)
    fields = {"core:datatype": "cf32", "core:sample_rate": rate, "core:version": "0.02"}
    metadata = {"data_file": f"/media/{path.name}", "_metadata": {"global": fields}}
    path.with_suffix(".sigmf-meta").write_text(json.dumps(metadata))
    return path
