"""An excerpt on the page: its spectrogram, under a box for each verdict."""

from __future__ import annotations

import base64
import io
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..core.axes import amount, ticks, unit_for
from ..core.joining import key_of
from ..core.labels import UNKNOWN
from ..core.verdicts import Verdict
from .charts import NEIGHBOUR, Palette, axis, time_ticks
from .excerpts import Excerpt
from .markup import at, named, tag
from .summary import name_of

_SHADES = np.array([(8, 10, 28), (52, 28, 104), (150, 46, 122), (240, 110, 84), (253, 240, 178)])


def _jpeg(picture: NDArray[np.uint8]) -> str:
    stops = np.linspace(0, 255, len(_SHADES))
    shades = np.stack([np.interp(np.arange(256), stops, each) for each in _SHADES.T], 1)
    Image.fromarray(shades.astype(np.uint8)[picture]).save(out := io.BytesIO(), "JPEG", quality=70)
    return f"data:image/jpeg;base64,{base64.b64encode(out.getvalue()).decode()}"


def _colour(verdict: Verdict, colours: Palette) -> str:
    return NEIGHBOUR if key_of(verdict)[1] else colours[verdict.label]


def _box(verdict: Verdict, excerpt: Excerpt, rate: float, width_hz: float, colour: str) -> Element:
    samples, first = excerpt.end - excerpt.start, verdict.sample_start - excerpt.start
    middle = 0.5 - (excerpt.offset_hz + verdict.offset_hz) / rate
    half = (verdict.bandwidth_hz or width_hz) / rate / 2
    left, right, top, bottom = np.clip(
        [first / samples, (first + verdict.sample_count) / samples, middle - half, middle + half],
        0,
        1,
    )
    text = verdict.label[:24]
    if right - left < 0.016 * len(text):
        text = "?" if text == UNKNOWN else text.removeprefix("802.11")
    fits = right - left > 0.014 * len(text) + 0.01 or verdict is excerpt.subject
    return tag(
        "div.box" + ".under" * bool(top > 0.1) + ".subject" * (verdict is excerpt.subject),
        tag("bdi", text) if fits else None,
        style=f"{at(left=left, width=right - left, top=top, height=bottom - top)}--c:{colour}",
        title=f"{name_of(key_of(verdict))[:80]}, {verdict.power_dbfs:.1f} dBFS",
    )


def figure(excerpt: Excerpt, rate: float, width_hz: float, colours: Palette) -> Element:
    """width_hz: of the model's band."""
    assert excerpt.picture is not None
    subject, centre_hz = excerpt.subject, excerpt.centre_hz or 0.0
    scale, unit = unit_for(centre_hz or rate / 4, "Hz")
    side = [
        tag("span", f"{hz / scale:.9g}", style=at(top=0.5 - (hz - centre_hz) / rate))
        for hz in ticks(centre_hz - 0.46 * rate, centre_hz + 0.46 * rate, 5)
    ]
    boxes = [
        _box(each, excerpt, rate, width_hz, _colour(each, colours))
        for each in (*excerpt.marks, subject)
        if excerpt.start - each.sample_count < each.sample_start < excerpt.end
    ]
    start_s = (excerpt.origin + excerpt.start) / rate
    details = (
        f"{amount(subject.sample_count / rate, 's')}{' and more' * subject.continues}, "
        f"{subject.power_dbfs:.1f} dBFS, confidence {subject.confidence:.2f}; from {start_s:.4f} s"
    )
    return tag(
        "figure",
        tag("small.unit", unit),
        tag(
            "figcaption",
            named(name_of(key_of(subject)), _colour(subject, colours)),
            tag("small", details),
        ),
        tag("div.side", *side),
        tag("div.picture", tag("img", src=_jpeg(excerpt.picture), alt="Spectrogram"), *boxes),
        tag("span"),
        axis(time_ticks(0, (excerpt.end - excerpt.start) / rate, 5)),
    )
