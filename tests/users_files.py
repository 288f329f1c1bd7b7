"""One signal, saved as people's programs save it. Each gives (file, the options that it needs)."""

import json
import struct
import tarfile

import numpy as np
from gnuradio import blocks, gr
from scipy.io import wavfile

RATE = 20_000_000


def as_8_bits(iq):
    """Samples that every format holds exactly."""
    return (np.clip(np.rint(iq.view(np.float32) * 128), -127, 127) / 128 + 0).view(np.complex64)


def steps(iq, bits):
    return (iq.view(np.float32) * 2 ** (bits - 1)).astype(f"<i{bits // 8}")


def unsigned(iq):
    return steps(iq, 8).view(np.uint8) ^ 0x80


def file_sink(folder, iq):
    graph, sink = gr.top_block(), blocks.file_sink(8, str(folder / "out"))
    graph.connect(blocks.vector_source_c(iq), sink)
    graph.run()
    sink.close()
    return folder / "out", "--format", "cf32", "--rate", "20e6"


def hackrf_transfer(folder, iq):
    steps(iq, 8).tofile(path := folder / "café à 2,4 GHz.CS8")
    return path, "--rate", "20M"


def rtl_sdr(folder, iq):
    (path := folder / "capture.bin").write_bytes(unsigned(iq).tobytes() + b"\x80")
    return path, "--format", "CU8", "--rate", "20MHz"


def rx_samples_to_file(folder, iq):
    steps(iq, 16).tofile(path := folder / "usrp_samples.dat")
    return path, "--format", "sc16", "--rate", "20 MS/s"


def _wav(path, values):
    wavfile.write(path, RATE, values.reshape(-1, 2))
    return path


def _changed(path, **fields):
    """Header fields by offset, such as at40=0."""
    stored = bytearray(path.read_bytes())
    for at, value in fields.items():
        struct.pack_into("<I", stored, int(at[2:]), value)
    path.write_bytes(stored)
    return path


def float_wav(folder, iq):
    return (_wav(folder / "SDR IQ.WAV", iq.view(np.float32)),)


def wav_file_sink(folder, iq):
    sink = blocks.wavfile_sink(
        str(folder / "a.wav"), 2, RATE, blocks.FORMAT_RF64, blocks.FORMAT_FLOAT
    )
    graph = gr.top_block()
    for n, part in enumerate((iq.real, iq.imag)):
        graph.connect(blocks.vector_source_f(part), (sink, n))
    graph.run()
    sink.close()
    return (folder / "a.wav",)


def wav_with_a_stale_size(folder, iq):
    return (_changed(_wav(folder / "a.wav", steps(iq, 16)), at4=4036, at40=4000),)


def killed_hackrf_transfer_wav(folder, iq):
    path = _wav(folder / "a.wav", unsigned(iq))
    return _changed(path, at4=0, at24=0, at28=0, at40=0), "--rate", "20M"


def killed_airspy_rx_wav(folder, iq):
    blank = dict.fromkeys(("at4", "at20", "at24", "at28", "at32", "at40"), 0)
    return _changed(_wav(folder / "a.wav", steps(iq, 16)), **blank), "--rate=20M", "--format=ci16"


def _metadata(annotations, first=0, header=0, **fields):
    fields = {"datatype": "ci16_be", "sample_rate": RATE, "version": "1.2.0", **fields}
    root = {
        "global": {f"core:{key}": value for key, value in fields.items()},
        "captures": [{"core:sample_start": first, "core:header_bytes": header}],
        "annotations": [
            {"core:sample_start": first + start, "core:sample_count": count, "core:label": label}
            for start, count, label in annotations
        ],
    }
    return json.dumps(root, indent=2, ensure_ascii=False)


def windows_sigmf(folder, iq, annotations=(), encoding="utf-8-sig"):
    steps(iq, 16).astype(">i2").tofile(folder / "Café 1.SIGMF-DATA")
    text = _metadata(annotations, description="Büro")
    (path := folder / "Café 1.SIGMF-META").write_text(text, encoding, newline="\r\n")
    return (path,)


def powershell_sigmf(folder, iq, annotations=()):
    return windows_sigmf(folder, iq, annotations, "utf-16")


def sigmf_of_another_file(folder, iq, annotations=()):
    (folder / "b.dat").write_bytes(b"head!" + steps(iq, 16).astype(">i2").tobytes() + b"end")
    text = _metadata(annotations, 700, 5, dataset="b.dat", offset=700, trailing_bytes=3)
    (path := folder / "a.sigmf-meta").write_text(text)
    return (path,)


def sigmf_archive(folder, iq, annotations=()):
    (inner := folder / "mes données").mkdir()
    windows_sigmf(inner, iq, annotations)
    with tarfile.open(folder / "A.SIGMF", "w") as archive:
        archive.add(inner, inner.name)
    return (folder / "A.SIGMF",)


SIGMF = windows_sigmf, powershell_sigmf, sigmf_of_another_file, sigmf_archive
WRITERS = (
    *(file_sink, hackrf_transfer, rtl_sdr, rx_samples_to_file, float_wav, wav_file_sink),
    *(wav_with_a_stale_size, killed_hackrf_transfer_wav, killed_airspy_rx_wav, *SIGMF),
)
