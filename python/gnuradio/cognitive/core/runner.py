"""A model file's sessions, on the CPU and perhaps a GPU, and what can go wrong in them."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from .contract import DENOISER, MAX_FILE_BYTES, METADATA_KEY, Contract
from .errors import ModelError
from .placement import Placement, place
from .providers import CPU
from .session import Feed, Floats, ProviderError, import_runtime, one_line, open_session

logger = logging.getLogger(__name__)


@cache
def announce(choice: str) -> None:
    """Once, however many times a model is loaded."""
    logger.info("%s", choice)


class Runner:
    """It starts on the CPU. cure: what to do about a bad file."""

    def __init__(self, path: Path, cure: str) -> None:
        self.path, self._cure = path, cure
        import_runtime()
        if path.stat().st_size > MAX_FILE_BYTES:
            raise self.fault(f"is past the limit of {MAX_FILE_BYTES >> 30} GiB for an ONNX file")
        try:
            self.cpu = open_session(path.read_bytes())
            self._metadata = self.cpu.get_modelmeta().custom_metadata_map
            list(map(str, self.cpu.get_inputs() + self.cpu.get_outputs()))  # raises unless UTF-8
        except Exception as error:  # the runtime's errors share no narrower base
            raise self.fault(f"does not load as ONNX ({one_line(error)})") from error
        self.contract = self._read_contract()
        self.placement, self._untold = Placement(), False

    def fault(self, problem: str) -> ModelError:
        return ModelError(f"{self.path} {problem}. {self._cure}")

    def move_to(self, provider: str) -> None:
        self.placement = place(self.path, self.contract, provider, self.cpu)
        self._untold = provider != CPU

    def tell(self) -> None:
        """At the first run, so that a refusal of the input stays the only line."""
        if self._untold:
            self._untold = False
            announce(f"{self.contract.name} runs on {self.placement.description}.")

    def run(self, names: list[str], feed: Callable[[], Feed]) -> list[Floats]:
        self.tell()
        gpu = self.placement.sessions.get(names[0]) if names else None
        try:
            outputs: list[Floats] = (gpu or self.cpu).run(names, feed())
        except Exception as error:
            if gpu:
                raise self._gpu_fault(one_line(error)) from error
            raise self.fault(f"failed to run ({one_line(error)})") from error
        if not all(np.isfinite(output).all() for output in outputs):
            if gpu:
                raise self._gpu_fault("it gave NaN")
            check = "Check that its input comes through rms_normalize; if it does, the"
            raise ModelError(
                f"{self.path} gave NaN. {'The' if self.contract.kind == DENOISER else check} model "
                "is damaged, so train or install it again."
            )
        return outputs

    def _gpu_fault(self, cause: str) -> ProviderError:
        return ProviderError(
            f"{self.contract.name} failed on {self.placement.description} ({cause}). "
            "Check `nvidia-smi`, or use the provider cpu."
        )

    def _read_contract(self) -> Contract:
        text = self._metadata.get(METADATA_KEY)
        if text is None:
            raise self.fault(
                "has no gr-cognitive contract, so its sample rate and labels are unknown"
            )
        try:
            return Contract.from_json(text)
        except ValueError as error:
            raise ModelError(
                f"The contract in {self.path} is unusable: {error}. {self._cure}"
            ) from error
