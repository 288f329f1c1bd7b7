"""Load an ONNX model, check it against its contract and run it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .contract import DENOISER
from .errors import ModelError, RecordingError
from .native import dsp
from .pool import Pool
from .providers import AUTO, RUNTIME_NAMES, check_provider
from .runner import Runner
from .shipped import DEFAULT_DENOISER, DEFAULT_MODEL, find_model, model_cure
from .stage_kernels import Twin, proven_twins
from .tensors import (
    DENOISED,
    EVIDENCE,
    FEATURES,
    GATHER,
    INPUT,
    LOOKS,
    MEASUREMENTS,
    OUTPUT,
    SUMS,
    stage_tensor,
)

MAX_THREADS = 256
MAX_SOURCE_SAMPLES = 1 << 27  # behind one run's windows, before they are resampled

_RATE_ERROR = 1e-5  # a radio that is asked for 1e6 may report 999999.99
_Result = TypeVar("_Result")
_KERNELS = {"wifi-1": (MEASUREMENTS,), "wifi-2": (MEASUREMENTS, FEATURES)}  # and what each feeds


class Model:
    """A loaded model. One may serve several classifiers or denoisers at once."""

    def __init__(
        self,
        name_or_path: str | os.PathLike[str] = DEFAULT_MODEL,
        threads: int = 1,
        kernel: bool = True,
        provider: str = AUTO,
        every_window: bool = False,
    ) -> None:
        """kernel=False makes the graph compute its own measurements, as it does on a GPU.

        provider: auto, cpu, cuda or tensorrt; see docs/gpu.md. A GPU is warm once this returns.
        every_window: run a burst model even on windows that are plainly idle.
        """
        if not 1 <= threads <= MAX_THREADS:
            raise ValueError(f"threads is {threads}; use 1 to {MAX_THREADS}.")
        check_provider(provider)
        self.asked_provider = provider
        self.path = find_model(name_or_path)
        self._runner = Runner(self.path, model_cure())
        self.contract = self._runner.contract
        self._kernel = _KERNELS.get(self.contract.kernel or "") if kernel else None
        self.threads = threads
        self._pool = Pool(threads)
        names = [tensor.name for tensor in self._runner.cpu.get_outputs()]
        self._stage_outputs = {
            stage: [name for name in names if name.startswith(f"{stage}/")]
            for stage in self.contract.stages
        }
        self._twins: dict[str, Twin] = {}
        (self._check_stages if self.contract.stages else self._check_tensors)()
        if kernel and self.contract.stages:
            self._twins = proven_twins(self._runner)
        self._runner.move_to(provider)
        if self._runner.placement.sessions:
            self._kernel, self._twins = None, {}  # one core of it would hold the GPU back
        self.passes_over_idle = bool(self._kernel) and not every_window

    @property
    def provider(self) -> str:
        """The execution provider that the runtime really gave this model."""
        return RUNTIME_NAMES[self._runner.placement.provider]

    @property
    def runs_on(self) -> str:
        """In words: the device, with a GPU's precision or the reason why `auto` took none."""
        return self._runner.placement.description

    @property
    def batch(self) -> int:
        """How many windows to give at once, for the most speed."""
        return self._runner.placement.batch or self.contract.run_windows * self.threads

    def require_classifier(self) -> None:
        if self.contract.kind == DENOISER:
            raise ModelError(
                f"{self.path} is a denoiser, so it names nothing. Run it with `gr-cognitive "
                f"denoise` or radiollm_denoiser, or give a classifier such as {DEFAULT_MODEL}."
            )

    def require_denoiser(self) -> None:
        if self.contract.kind != DENOISER:
            raise ModelError(
                f"{self.path} is a classifier, so it cannot denoise. Run it with `gr-cognitive "
                f"classify` or burst_classifier, or give a denoiser such as {DEFAULT_DENOISER}."
            )

    def reach_hz(self, sample_rate: float) -> float:
        """How far from the centre of such samples a whole channel can lie."""
        self.check_rate(sample_rate)
        self._require_channels()
        return max(sample_rate - self.contract.min_sample_rate, 0) / 2

    def _require_channels(self) -> None:
        if self.contract.sample_rate is None:
            raise ModelError(
                f"{self.contract.name} takes the whole band at any sample rate, so it has no "
                "channel to place. Leave out the offset or channel, and tune and filter first."
            )

    def check_rate(self, sample_rate: float, offset_hz: float = 0.0) -> None:
        """Refuse samples too slow to hold a channel at offset_hz, or too fast to resample."""
        self.require_classifier()
        contract = self.contract
        if offset_hz:
            self._require_channels()
        if contract.sample_rate and not sample_rate >= contract.min_sample_rate * (1 - _RATE_ERROR):
            raise RecordingError(
                f"{sample_rate / 1e6:g} MS/s is too low for {contract.name}, which needs at least "
                f"{contract.min_sample_rate / 1e6:g} MS/s to see a whole channel. Record at "
                f"{contract.sample_rate / 1e6:g} MS/s or more, or correct the rate if it is wrong."
            )
        try:
            up, down = dsp.nearest_ratio(sample_rate, contract.rate_for(sample_rate))
        except ValueError as error:
            raise RecordingError(str(error)) from error
        if contract.run_windows * contract.window * down > MAX_SOURCE_SAMPLES * up:
            raise RecordingError(
                f"At {sample_rate / 1e6:g} MS/s, one batch of {contract.name} would span over "
                f"{MAX_SOURCE_SAMPLES} samples. Resample nearer to its own rate first."
            )
        if offset_hz and not abs(offset_hz) <= self.reach_hz(sample_rate) + 1:
            raise RecordingError(
                f"A channel {offset_hz / 1e6:g} MHz from the centre does not fit in "
                f"{sample_rate / 1e6:g} MS/s. Give an offset within "
                f"{self.reach_hz(sample_rate) / 1e6:g} MHz, or record at a higher rate."
            )

    def run(self, windows: NDArray[np.complex64]) -> NDArray[Any]:
        """Normalised windows (n, window) to float32 probabilities (n, *contract.output_shape).

        A denoiser gives complex64 (n, window), at the scale of its input. With stages, it takes
        windows of any length.
        """
        if self.contract.kind != DENOISER:
            return self._in_parts(windows, OUTPUT, self.contract.output_shape)
        if self.contract.stages:
            from .staged_denoiser import clean_window

            clean = partial(clean_window, stage=self.stage)
            return np.stack(list(self.map(clean, np.ascontiguousarray(windows, np.complex64))))
        pairs = self._in_parts(windows, DENOISED, self.contract.output_shape)
        return pairs.astype(np.float32, copy=False).view(np.complex64)[..., 0]

    def share(self, windows: int) -> int:
        """How many of so many windows to give each thread."""
        return max(-(-windows // self._pool.width), self._runner.placement.batch, 1)

    def stage(self, name: str, *inputs: NDArray[np.floating]) -> list[NDArray[np.float32]]:
        """The outputs of one of `contract.stages`."""
        if twin := self._twins.get(name):
            self._runner.tell()
            return twin(inputs)
        feed = {
            stage_tensor(name, "in", n): np.asarray(x, np.float32) for n, x in enumerate(inputs)
        }
        return self._runner.run(self._stage_outputs[name], lambda: feed)

    def map(self, function: Callable[[Any], _Result], items: Iterable[Any]) -> Iterator[_Result]:
        """In order, on the model's threads."""
        return self._pool.map(function, items)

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

        step = self.contract.run_windows
        if name != DENOISED:  # whose bits must not depend on the number of threads
            step = min(step, self.share(len(windows)))
        step = self._runner.placement.batch or step
        parts = [windows[at : at + step] for at in range(0, len(windows), step)]
        return np.concatenate(list(self.map(run, parts)))

    def _feed(self, windows: NDArray[np.complex64], name: str) -> dict[str, NDArray[Any]]:
        windows = np.ascontiguousarray(windows, np.complex64)
        feed = {INPUT: windows.view(np.float32).reshape(len(windows), -1, 2)}
        if self._kernel:
            feed[MEASUREMENTS] = dsp.measure_wifi(windows)
        if name == EVIDENCE:  # looks add up faint evidence, so they keep to the float network
            feed[GATHER] = np.ones(1, np.float32)
        elif self._kernel and FEATURES in self._kernel:
            feed[FEATURES] = dsp.describe_wifi(feed[MEASUREMENTS])
        return feed

    def _fetch(
        self, name: str, feed: Callable[[], dict[str, NDArray[Any]]], expected: tuple[int, ...]
    ) -> NDArray[np.float32]:
        (output,) = self._runner.run([name], feed)
        if output.shape != expected:
            raise self._runner.fault(f"gives {output.shape}, but its contract says {expected}")
        return output

    def _check_tensors(self) -> None:
        """Fail now rather than in mid-stream; the trial run also warms the runtime up."""
        inputs = {tensor.name: tensor.shape[1:] for tensor in self._runner.cpu.get_inputs()}
        expected = {INPUT: [self.contract.window, 2]}
        if inputs != expected:
            raise self._runner.fault(f"takes {inputs}, but its contract says {expected}")
        self.run(np.zeros((1, self.contract.window), np.complex64))

    def _check_stages(self) -> None:
        from .stage_shapes import stage_shapes

        for stage, (inputs, expected) in stage_shapes(self.contract).items():
            outputs = self.stage(stage, *(np.ones(shape, np.float32) for shape in inputs))
            if (found := [output.shape for output in outputs]) != expected:
                raise self._runner.fault(f"gives {found} from its stage {stage}, not {expected}")
