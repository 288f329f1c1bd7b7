"""Counts the bursts that passing over idle windows loses. Run it for the figures in the card."""

import sys

import numpy as np
from gnuradio import cognitive

from gnuradio.cognitive.synth.scene import Air, make_scene


def found(bursts, verdicts):
    """The bursts of which a verdict covers half, and is itself half covered."""

    def match(burst, v):
        end = min(burst.start + burst.count, v.sample_start + v.sample_count)
        return end - max(burst.start, v.sample_start) > max(burst.count, v.sample_count) / 2

    return {burst for burst in bursts if any(match(burst, v) for v in verdicts)}


def trial(snr_db, scenes, seed, gated, full):
    """The bursts that the full path finds, and those of them that the gated one does not."""
    rng, total, lost = np.random.default_rng([seed, round(snr_db[0]) + 50]), 0, 0
    for _ in range(scenes):
        iq, bursts = make_scene(1_000_000, Air(snr_db, mean_gap=70_000, stocked=True), rng)
        wanted, got = (found(bursts, cognitive.classify(iq, 20e6, m)) for m in (full, gated))
        total, lost = total + len(wanted), lost + len(wanted - got)
    return total, lost


if __name__ == "__main__":
    models = [cognitive.Model(*sys.argv[1:], every_window=every) for every in (False, True)]
    for snr_db in ((10, 35), (-5, 30), (0, 0), (-5, -5), (-7, -7), (-10, -10)):
        sys.stdout.write(f"{snr_db} dB: found and lost {trial(snr_db, 200, 1, *models)}\n")
