"""Comparisons between two lists of verdicts."""


def spans(verdicts):
    return [(v.sample_start, v.sample_count, v.label, v.continues) for v in verdicts]


def kept(before, after, stretch=1.0):
    """How many verdicts recur, by label and span, in samples that are `stretch` times faster."""

    def same(a, b):
        start, count = b.sample_start / stretch, b.sample_count / stretch
        shared = min(a.sample_start + a.sample_count, start + count) - max(a.sample_start, start)
        return a.label == b.label and 2 * shared > a.sample_count + count - shared

    return sum(any(same(a, b) for b in after) for a in before)
