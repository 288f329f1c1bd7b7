"""The whole network. Frames are (batch, length, 2), at unit power."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import torch
from scipy import signal
from torch import Tensor, nn

from . import patches
from .attention import Attention
from .decoder import Output, TransformerDecoder
from .design import HEADS, MAX_LENGTH, NO_BACKBONE, Design, inner_length
from .hfe import ComplexConvolution, HighFrequencies
from .prompt import CLASSIFY, DENOISE, RECOVER, preamble, prompts

if TYPE_CHECKING:
    from .backbone import Backbone

_EPSILON = 1e-5


@cache
def _resampling(length: int) -> Tensor:
    return torch.from_numpy(signal.resample(np.eye(length, dtype=np.float32), inner_length(length)))


def at_inner_length(iq: Tensor) -> Tensor:
    length = int(iq.shape[1])
    return iq if inner_length(length) == length else _resampling(length).to(iq.device) @ iq


def _sequences(iq: Tensor) -> Tensor:
    """(batch, length, 2) to (2 * batch, length): I and Q run apart, on shared weights."""
    return iq.transpose(1, 2).flatten(0, 1)


def _moments(iq: Tensor, visible: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The mean and deviation of I and of Q."""
    weights = torch.ones(1, 1, int(iq.shape[1]), device=iq.device)
    weights = weights if visible is None else visible[:, None].float()
    weights = weights / weights.sum(2, keepdim=True).clamp(min=1)
    with torch.autocast(iq.device.type, enabled=False):
        mean = weights @ iq  # ONNX Runtime's own mean varies with the batch
        return mean, (weights @ (iq - mean).square() + _EPSILON).sqrt()


class RadioLLM(nn.Module):
    def __init__(self, design: Design, dropout: float = 0.0) -> None:
        super().__init__()
        self.backbone: Backbone | None = None
        if design.backbone != NO_BACKBONE:
            from . import backbone  # transformers takes seconds to import

            self.backbone = backbone.Backbone(design.backbone, design.pretrained, dropout)
            design = replace(design, width=self.backbone.width)
        self.design = design = replace(design, folded=design.folded or not self.backbone)
        width = design.width

        self.patches, self.dropout = patches.PatchEmbedding(), nn.Dropout(dropout)
        if design.hptr:
            self.reprogramming = Attention(patches.WIDTH, width, 32 * HEADS, width, HEADS)
            if self.backbone and not design.folded:
                self.vocabulary_map = nn.Linear(len(self.backbone.words), design.anchors)
            else:
                self.folded_anchors = nn.Parameter(torch.randn(design.anchors, width))
        else:
            self.projection = nn.Linear(patches.WIDTH, width)
        if design.faf:
            self.hfe = HighFrequencies(design.stem, width)
            self.fusion = Attention(width, width, width, None, 1)
        self.norm = nn.LayerNorm(width)

        if design.labels:
            self.head = nn.Sequential(
                nn.Linear(2 * width, 512),
                nn.ReLU(),
                nn.Dropout(0.1),
                nn.Linear(512, len(design.labels)),
            )
        else:
            self.hidden_value = nn.Parameter(torch.zeros(MAX_LENGTH, 1))
            if design.decoder == "transformer":
                self.decoder = TransformerDecoder(width, design.feed_forward, dropout)
            self.outputs = nn.ModuleList(Output(inner_length(s.length)) for s in design.sources)
        self._frozen: Tensor | None = None  # the prefix

    def anchors(self) -> Tensor | None:
        if not self.design.hptr:
            return None
        if self.backbone and not self.design.folded:
            layer = self.vocabulary_map
            return layer.weight @ self.backbone.words + layer.bias[:, None]
        return self.folded_anchors

    @torch.no_grad()
    def fold(self) -> None:
        """Keep the anchors in place of the map that makes them, which is 65 times their size."""
        if not self.design.folded and (anchors := self.anchors()) is not None:
            self.folded_anchors = nn.Parameter(anchors)
            del self.vocabulary_map
        self.design = replace(self.design, folded=True)

    def nearest(self, texts: list[str], anchors: Tensor) -> Tensor:
        """For each text, the indexes of the K anchors that stand in for it, best first."""
        assert self.backbone
        with torch.no_grad(), torch.autocast(anchors.device.type, enabled=False):
            return (self.backbone.summed(texts) @ anchors.float().T).topk(self.design.top_k).indices

    def _prefix(
        self, source: int, task: str, iq: Tensor | None, anchors: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        """The prompt's embeddings, and for whole texts a mask of those that are not padding."""
        assert self.backbone
        if self.design.export_mode or iq is None:
            texts = [preamble(self.design.sources[source], task)]
        else:
            texts = prompts(self.design.sources[source], task, _sequences(iq))
        if anchors is None or self.design.text_prompt:
            return self.backbone.embedded(texts)
        return anchors[self.nearest(texts, anchors)], None

    @torch.no_grad()
    def freeze(self) -> None:
        """Turn into constants all that export mode does not take from the input. For good."""
        self.eval().requires_grad_(False).fold()
        self.design = replace(self.design, export_mode=True)
        for module in self.modules():
            if isinstance(module, ComplexConvolution):
                module.matrix = module.real_matrix()
        if self.backbone:
            task = CLASSIFY if self.design.labels else DENOISE
            self._frozen, _ = self._prefix(0, task, None, self.anchors())
            self.backbone.freeze(self._frozen)

    def _tokens(self, standard: Tensor, detail: Tensor, anchors: Tensor | None) -> Tensor:
        """What the backbone reads: (2 * batch, patches, width). HFE looks at `detail`."""
        x = self.dropout(self.patches(_sequences(standard)))
        if anchors is None:
            x = self.projection(x)
        else:  # every patch asks the same anchors, so the batch is one long sequence
            mixed = self.reprogramming(x.reshape(1, -1, patches.WIDTH), anchors[None])
            x = mixed.reshape(-1, int(x.shape[1]), self.design.width)
        tokens: Tensor = x + self.fusion(x, self.hfe(detail)) if self.design.faf else x
        return tokens.float()

    def _encode(
        self, standard: Tensor, detail: Tensor, described: Tensor, source: int, task: str
    ) -> Tensor:
        anchors = self.anchors()
        x = self._tokens(standard, detail, anchors)
        if self.backbone and self._frozen is not None:
            x = self.backbone(x, self._frozen)
        elif self.backbone:
            x = self.backbone(x, *self._prefix(source, task, described, anchors))
        encoded: Tensor = self.norm(x)
        return encoded

    def _restore(self, iq: Tensor, source: int, visible: Tensor | None) -> Tensor:
        # The authors' code takes its statistics before hiding any sample; export mode does not.
        mean, deviation = _moments(iq, visible if self.design.export_mode else None)
        standard = whole = (iq - mean) / deviation
        length = int(iq.shape[1])
        if visible is not None:
            standard = torch.where(visible[..., None], whole, self.hidden_value[:length])
        # A standardised frame has lost its carrier: a steady one in noise looks like noise alone.
        detail = standard * deviation + mean if self.design.raw_hfe else standard
        x = self._encode(standard, detail, whole, source, DENOISE if visible is None else RECOVER)
        count, width = int(x.shape[1]), self.design.width
        if self.design.decoder == "transformer":
            x = self.decoder(x.reshape(-1, 2 * count, width), sparse=not self.design.export_mode)
        with torch.autocast(iq.device.type, enabled=False):
            out: Tensor = self.outputs[source](x.float().reshape(-1, count, width))
        return out.reshape(-1, 2, length).transpose(1, 2) * deviation + mean

    def _classify(self, iq: Tensor) -> Tensor:
        iq = at_inner_length(iq).float()
        if not self.design.raw_hfe:
            low, high = iq.amin((1, 2), keepdim=True), iq.amax((1, 2), keepdim=True)
            iq = 2 * (iq - low) / (high - low + 1e-20) - 1
        mean, deviation = _moments(iq)
        standard = (iq - mean) / deviation
        x = self._encode(standard, iq, standard, 0, CLASSIFY)
        pooled = x.mean(1).reshape(-1, 2, self.design.width).transpose(1, 2)
        logits: Tensor = self.head(pooled.flatten(1))
        return logits.float()

    def forward(self, iq: Tensor, source: int = 0, visible: Tensor | None = None) -> Tensor:
        """Logits from a classifier. Otherwise the frames denoised, or with `visible` filled in."""
        return self._classify(iq) if self.design.labels else self._restore(iq, source, visible)
