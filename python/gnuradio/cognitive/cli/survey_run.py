"""Run a survey's visits through the classifier."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable

import numpy as np
from gnuradio import blocks  # type: ignore[attr-defined]

from ..blocks.burst_classifier import burst_classifier
from ..blocks.native import gr
from ..blocks.span_sink import SpanSink
from ..core.accounts import Accounts
from ..core.model import Model
from ..core.verdicts import Verdict
from ..survey.excerpts import Album, Excerpt
from ..survey.tally import Tally
from .survey_visits import Plan, Visit

_DC_RUN = 1 << 12  # samples in one sum
_DC_FILE_SAMPLES = 1 << 18  # from the start of each visit
_BUFFER_SAMPLES = 1 << 20


class Surveyor:
    """album: chooses and develops excerpts, if there is one."""

    def __init__(self, plan: Plan, model: Model, window_ms: float, album: Album | None) -> None:
        kind = "looks" if window_ms else model.contract.kind
        self.tallies = {place: Tally(place, plan.sample_rate, kind) for place in plan.places}
        self._model, self._window_ms, self._album = model, window_ms, album
        self._dc_power, self._dc_samples = 0.0, 0

    @property
    def dc_dbfs(self) -> float | None:
        """The power of each visit's mean, averaged by length."""
        power = self._dc_power / max(self._dc_samples, 1)
        return round(10 * math.log10(power), 1) if 0 < power < math.inf else None

    def visit(self, visit: Visit, on_tick: Callable[[int, Accounts], bool]) -> None:
        """on_tick: gets the visit's samples and accounts so far, and may end it with True.

        An error is raised once what came before it has been counted.
        """
        source, tally, album = visit.source, self.tallies[visit.place], self._album
        graph, feed, last = source.graph, source.block, visit.limit or source.samples
        spans = SpanSink() if album and not source.is_file else None
        sums, total, summed = blocks.vector_sink_c(), 0j, 0

        def fetch(excerpt: Excerpt) -> None:
            if spans:
                spans.want(excerpt.start, excerpt.end, excerpt.develop)
            else:
                iq = source.block.recording.read(excerpt.start, excerpt.end - excerpt.start)
                excerpt.develop(excerpt.start, iq)

        def on_verdicts(verdicts: list[Verdict]) -> None:
            tally.add(verdicts)
            if album:
                album.add(verdicts)

        def add_sums() -> None:
            nonlocal total, summed
            some = [each for each in sums.data() if cmath.isfinite(each)]
            sums.reset()  # one that came meanwhile is dropped, which a mean can bear
            total, summed = total + sum(some), summed + len(some) * _DC_RUN

        def tick(position: int) -> bool:
            tally.follow(accounts := chain.accounts())
            add_sums()
            # A radio sees that the stream has ended only once it has filled its buffer.
            through = not spans or accounts.unsent or spans.nitems_read(0) == last
            over = source.is_radio and through and accounts.seen + accounts.skipped == last
            return on_tick(min(position, last or position), accounts) or bool(over)

        chain = burst_classifier(
            source.sample_rate,
            self._model,
            on_verdicts=on_verdicts,
            window_ms=self._window_ms,
            offset_hz=visit.offset_hz,
            when_behind=source.when_behind,
            pass_through=bool(spans),
        )
        chain.log_errors = False
        if album:
            album.begin_visit(visit.place, tally.received, visit.centre_hz, visit.offset_hz, fetch)
        if visit.limit:
            graph.connect(source.block, feed := blocks.head(gr.sizeof_gr_complex, visit.limit))
            feed.set_min_output_buffer(0, _BUFFER_SAMPLES)
        graph.connect(feed, chain, *([spans] if spans else []))
        if not source.is_file:
            graph.connect(feed, blocks.integrate_cc(_DC_RUN), sums)
        else:
            iq = source.block.recording.read(0, _DC_FILE_SAMPLES)
            total, summed = complex(iq[np.isfinite(iq)].sum(dtype=complex)), len(iq)
        source.run(on_tick=tick)
        graph.disconnect_all()  # frees the radio for the next visit's graph

        add_sums()
        self._dc_power += abs(total) ** 2 / max(summed, 1)
        self._dc_samples += summed
        accounts = chain.accounts()
        if not (source.is_radio or accounts.gaps):  # a recording that marks no gap
            accounts = accounts._replace(lost=accounts.lost or 0)
        tally.end_visit(accounts)
        if spans:
            spans.finish()
            spans.raise_if_failed()
        chain.raise_if_failed()
        source.raise_if_failed()
