"""Find an ONNX model, check it against its contract and run it."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .contract import METADATA_KEY, Contract
from .errors import InstallError, ModelError, RecordingError
from .native import dsp

DEFAULT_MODEL = "wifi-stream"
MAX_THREADS = 256

#: The graph's input, its optional second input (see `Contract.kernel`) and its output.
INPUT, MEASUREMENTS, OUTPUT = "iq", "measurements", "probabilities"

#: For looks: an optional input that asks for each token's evidence, and that output; then one for
#: the evidence summed over each look, and its output.
GATHER, EVIDENCE, SUMS, LOOKS = "gather", "evidence", "sums", "looks"

_PRETRAINED = Path(__file__).parents[1] / "pretrained"
_KERNELS = {"wifi-1": dsp.measure_wifi}
_RUN_SAMPLES = 1 << 17  # a run this long keeps its tensors in the processor's cache


def bundled_models() -> list[str]:
    return sorted(path.stem for path in _PRETRAINED.glob("*.onnx"))


def _cure() -> str:
    names = ", ".join(bundled_models())
    return f"Make a model with `gr-cognitive train`, or use a bundled one: {names}."


def find_model(name_or_path: str | os.PathLike[str]) -> Path:
    name = os.fspath(name_or_path)
    path = _PRETRAINED / f"{name}.onnx" if name in bundled_models() else Path(name).expanduser()
    if not path.is_file():
        raise ModelError(f"There is no model file or bundled model named {name!r}. {_cure()}")
    return path


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".")


def import_runtime() -> Any:
    """ONNX Runtime, which a Jetson brings itself and may not have yet."""
    try:
        import onnxruntime
    except ImportError as error:
        raise InstallError(
            f"ONNX Runtime cannot be imported ({error}). "
            "Install it with `pip install onnxruntime`, or on a Jetson use NVIDIA's wheel."
        ) from error
    return onnxruntime


def _open(path: Path) -> Any:
    onnxruntime = import_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # whole batches run in parallel instead
    options.log_severity_level = 4  # errors arrive as exceptions
    # A model is one file: any other that it names is sought in a folder that cannot exist.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # the runtime's errors share no narrower base
        raise ModelError(f"{path} does not load as ONNX ({_one_line(error)}). {_cure()}") from error


class Model:
    """A loaded model. One may serve several classifiers at once."""

    def __init__(
        self,
        name_or_path: str | os.PathLike[str] = DEFAULT_MODEL,
        threads: int = 1,
        kernel: bool = True,
    ) -> None:
        """kernel=False makes the graph compute its own measurements: the same, but slower."""
        if not 1 <= threads <= MAX_THREADS:
            raise ValueError(f"threads is {threads}; use 1 to {MAX_THREADS}.")
        self.path = find_model(name_or_path)
        self._session = _open(self.path)
        self.contract = self._read_contract()
        self._kernel = _KERNELS.get(self.contract.kernel or "") if kernel else None
        self.threads = threads
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None
        self._check_tensors()

    @property
    def provider(self) -> str:
        """The execution provider that the runtime really gave this model."""
        return str(self._session.get_providers()[0])

    def reach_hz(self, sample_rate: float) -> float:
        """How far from the centre of such samples a whole channel can lie."""
        self.check_rate(sample_rate)
        return (sample_rate - self.contract.min_sample_rate) / 2

    def check_rate(self, sample_rate: float, offset_hz: float = 0.0) -> None:
        """Refuse samples too slow to hold a channel at offset_hz, or too fast to resample."""
        contract = self.contract
        if not sample_rate >= contract.min_sample_rate:
            raise RecordingError(
                f"{sample_rate / 1e6:g} MS/s is too low for {contract.name}, which needs at least "
                f"{contract.min_sample_rate / 1e6:g} MS/s to see a whole channel. Record at "
                f"{contract.sample_rate / 1e6:g} MS/s or more, or correct the rate if it is wrong."
            )
        try:
            dsp.nearest_ratio(sample_rate, contract.sample_rate)
        except ValueError as error:
            raise RecordingError(str(error)) from error
        if offset_hz and not abs(offset_hz) <= self.reach_hz(sample_rate) + 1:
            raise RecordingError(
                f"A channel {offset_hz / 1e6:g} MHz from the centre does not fit in "
                f"{sample_rate / 1e6:g} MS/s. Give an offset within "
                f"{self.reach_hz(sample_rate) / 1e6:g} MHz, or record at a higher rate."
            )

    def run(self, windows: NDArray[np.complex64]) -> NDArray[np.float32]:
        """Normalised windows (n, window) to probabilities (n, *contract.output_shape)."""
        return self._in_parts(windows, OUTPUT, self.contract.output_shape)

    def gather(self, windows: NDArray[np.complex64]) -> NDArray[np.float32]:
        """Normalised windows (n, window) to evidence (n, tokens, contract.evidence)."""
        contract = self.contract
        return self._in_parts(windows, EVIDENCE, (contract.output_shape[1], contract.evidence))

    def weigh(self, sums: NDArray[Any]) -> NDArray[np.float32]:
        """Evidence summed over each of n looks to probabilities (n, contract.look_size)."""
        feed = {INPUT: np.zeros((0, self.contract.window, 2), np.float32)}
        feed[SUMS] = sums.astype(np.float32)
        return self._fetch(LOOKS, lambda: feed, (len(sums), self.contract.look_size))

    def _in_parts(
        self, windows: NDArray[np.complex64], name: str, shape: tuple[int, ...]
    ) -> NDArray[np.float32]:
        def run(part: NDArray[np.complex64]) -> NDArray[np.float32]:
            return self._fetch(name, lambda: self._feed(part, name), (len(part), *shape))

        share = -(-len(windows) // self.threads)
        step = max(min(_RUN_SAMPLES // self.contract.window, share), 1)
        parts = [windows[at : at + step] for at in range(0, len(windows), step)]
        return np.concatenate(list((self._pool.map if self._pool else map)(run, parts)))

    def _feed(self, windows: NDArray[np.complex64], name: str) -> dict[str, NDArray[Any]]:
        feed = {INPUT: windows.view(np.float32).reshape(len(windows), -1, 2)}
        if self._kernel:
            feed[MEASUREMENTS] = self._kernel(windows)
        if name == EVIDENCE:
            feed[GATHER] = np.ones(1, np.float32)
        return feed

    def _fetch(
        self, name: str, feed: Callable[[], dict[str, NDArray[Any]]], expected: tuple[int, ...]
    ) -> NDArray[np.float32]:
        try:
            output: NDArray[np.float32] = self._session.run([name], feed())[0]
        except Exception as error:
            raise ModelError(
                f"{self.path} failed to run ({_one_line(error)}). {_cure()}"
            ) from error
        if output.shape != expected:
            raise ModelError(
                f"{self.path} gives {output.shape}, but its contract says {expected}. {_cure()}"
            )
        if not np.isfinite(output).all():
            raise ModelError(
                f"{self.path} gave NaN. Check that its input comes through rms_normalize; "
                "if it does, the model is damaged, so train or install it again."
            )
        return output

    def _read_contract(self) -> Contract:
        text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
        if text is None:
            raise ModelError(
                f"{self.path} has no gr-cognitive contract, so its sample rate and labels are "
                f"unknown. {_cure()}"
            )
        try:
            return Contract.from_json(text)
        except ValueError as error:
            raise ModelError(
                f"The contract in {self.path} is unusable: {error}. {_cure()}"
            ) from error

    def _check_tensors(self) -> None:
        """Fail now rather than in mid-stream; the trial run also warms the runtime up."""
        inputs = {tensor.name: tensor.shape[1:] for tensor in self._session.get_inputs()}
        expected = {INPUT: [self.contract.window, 2]}
        if inputs != expected:
            raise ModelError(
                f"{self.path} takes {inputs}, but its contract says {expected}. {_cure()}"
            )
        self.run(np.zeros((1, self.contract.window), np.complex64))
