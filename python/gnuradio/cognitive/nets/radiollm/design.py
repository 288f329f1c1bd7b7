"""What a RadioLLM is made of. The defaults are the paper's."""

from __future__ import annotations

from dataclasses import dataclass, replace

GPT2 = "openai-community/gpt2"
NO_BACKBONE = "none"
DECODERS = ("transformer", "linear")

PATCH, STRIDE = 16, 8
HEADS = 8
MAX_LENGTH, MAX_INPUT = 1024, 8192  # samples in a frame: inside, and before resampling

_SIZES = {
    "top_k": (0, 100),
    "width": (32, 8192),
    "stem": (4, 512),
    "anchors": (1, 4096),
    "feed_forward": (4, 8192),
}


def inner_length(length: int) -> int:
    """Frames are resampled to this length at the door, as the paper does with ADS-B."""
    return 1000 if length > MAX_LENGTH else max(length // STRIDE, 2) * STRIDE


@dataclass(frozen=True)
class Source:
    """A data set, as the network knows it."""

    description: str
    length: int


@dataclass(frozen=True)
class Design:
    sources: tuple[Source, ...]
    backbone: str = GPT2  # a name on the model hub, a folder, or NO_BACKBONE
    pretrained: bool = True  # False keeps the backbone's shape and draws its weights
    hptr: bool = True  # False: a linear projection of the patches, behind the whole text prompt
    text_prompt: bool = False  # the whole text, even with HPTR
    faf: bool = True
    raw_hfe: bool = True  # as the paper says; False rescales HFE's frames, as its code does
    top_k: int = 7
    decoder: str = DECODERS[0]
    labels: tuple[str, ...] = ()  # a classifier has these in place of a decoder
    export_mode: bool = False  # a prompt without statistics, and full attention
    folded: bool = False  # the anchors themselves are parameters, in place of their map
    grown: bool = False  # from a narrow network; see growth.py
    width: int = 768  # a backbone sets its own
    stem: int = 128
    anchors: int = 1000
    feed_forward: int = 1024

    def __post_init__(self) -> None:
        for name, (low, high) in _SIZES.items():
            if not (isinstance(size := getattr(self, name), int) and low <= size <= high):
                raise ValueError(f"{name} is {size!r}, and not from {low} to {high}")
        lengths = [source.length for source in self.sources]
        if not (0 < len(lengths) <= 32 and all(PATCH <= n <= MAX_INPUT for n in lengths)):
            raise ValueError(
                f"it needs 1 to 32 data sets of {PATCH} to {MAX_INPUT} samples a frame"
            )
        if self.decoder not in DECODERS or self.top_k > self.anchors:
            raise ValueError("its decoder is unknown, or K is more than its anchors")

    def narrow(self) -> Design:
        """A small network with no backbone, each of whose widths divides this one's."""
        width = max(size for size in range(32, 129, 8) if self.width % size == 0)
        return replace(
            self,
            backbone=NO_BACKBONE,
            pretrained=True,
            text_prompt=False,
            top_k=0,
            folded=True,
            width=width,
            stem=self.stem // 4,
            anchors=self.anchors // 10,
            feed_forward=self.feed_forward // 4,
        )
