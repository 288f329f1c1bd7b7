"""Labelled frames of IQ: the RadioLLM paper's data sets, and any others laid out like them."""

from .frame_set import FrameSet, Split
from .opening import open_frames
from .splitting import draw_shots, split

__all__ = ["FrameSet", "Split", "draw_shots", "open_frames", "split"]
