"""The networks of the T-PRIME paper, with the settings that it trained them at."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Network:
    name: str
    family: str  # its class in nets/
    window: int
    batch: int
    learning_rate: float
    field_steps: int  # the default under the field protocol
    epochs: int = 5

    @property
    def is_tprime(self) -> bool:
        return self.family == "TPrime"

    @property
    def hop(self) -> int:
        """Between training windows, under the paper protocol."""
        return self.window if self.is_tprime else self.window // 2

    def build(self, classes: int) -> nn.Module:
        from ..nets import baselines, tprime

        if self.is_tprime:
            return tprime.TPrime(*tprime.SIZES[self.window], classes)
        net: nn.Module = getattr(baselines, self.family)(self.window, classes)
        return net


NETWORKS = {
    network.name: network
    for network in (
        Network("tprime-sm", "TPrime", 1536, 122, 2e-4, 8000),
        Network("tprime-lg", "TPrime", 8192, 122, 2e-4, 3000),
        Network("cnn1d", "Cnn1d", 512, 512, 1e-3, 2000),
        Network("resnet", "ResNet", 1024, 512, 1e-3, 2000),
        Network("amcnet", "AmcNet", 128, 512, 1e-3, 2000),
        Network("mcformer", "McFormer", 128, 512, 1e-3, 2000),
        Network("cnn1d-tuned", "Cnn1d", 8192, 128, 2e-4, 2000, 50),
        Network("resnet-tuned", "ResNet", 1024, 128, 1e-3, 2000, 50),
        Network("amcnet-tuned", "AmcNet", 8192, 512, 2e-4, 2000, 50),
        Network("mcformer-tuned", "McFormer", 2048, 64, 2e-4, 2000, 50),
    )
}
