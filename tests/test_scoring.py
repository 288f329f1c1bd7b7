import pytest

from gnuradio.cognitive import Verdict
from gnuradio.cognitive.core.labels import CLASSES, WIFI
from gnuradio.cognitive.data import Annotation
from gnuradio.cognitive.train.figures import figures
from gnuradio.cognitive.train.scoring import score

G, N = "802.11g", "802.11n"


def scored(truths, verdicts):
    said = [Verdict(a, b, label, 1.0, 0.0, bool(more), ()) for a, b, label, *more in verdicts]
    return score([Annotation(*truth) for truth in truths], said, CLASSES)


@pytest.mark.parametrize(
    ("verdicts", "right", "false"),
    [
        pytest.param([(0, 100, G), (100, 100, G)], 2, 0, id="exact"),
        pytest.param([(0, 51, G), (100, 50, G)], 1, 1, id="more than half, and half"),
        pytest.param([(0, 200, G)], 0, 1, id="merged"),
        pytest.param([(0, 50, G), (50, 50, G)], 0, 2, id="shattered"),
        pytest.param([(0, 50, G, True), (50, 50, G)], 1, 0, id="pieces that continue"),
        pytest.param([(0, 100, N)], 0, 1, id="wrong label"),
        pytest.param(
            [(0, 100, "unknown"), (900, 50, "unknown")], 0, 0, id="unknown is never false"
        ),
        pytest.param(
            [(310, 100, N), (500, 100, N)], 0, 1, id="unlabelled is skipped, noise is not"
        ),
        pytest.param([], 0, 0, id="missed"),
    ],
)
def test_a_burst_is_right_when_one_verdict_has_its_label_and_span(verdicts, right, false):
    result = scored(
        [(0, 100, G), (100, 100, G), (300, 100, "unlabelled"), (500, 100, "noise")], verdicts
    )
    assert (result.right(WIFI), result.false_bursts) == ((right, 2), false)


def test_figures_weigh_classes_equally_and_count_other_signals_by_airtime():
    truths = [
        (0, 10, G, "", 5),
        (10, 10, G, "", 5),
        (20, 10, G, "", 5),
        (30, 10, N, "", 5),
        (100, 100, "LTE"),
    ]
    result = scored(truths, [(0, 10, G), (10, 10, G), (20, 10, G), (30, 10, G), (180, 40, N)])
    out = figures({"lab": result}, CLASSES)
    assert (out["total"]["right"], out["snr_db"][5]["mean"]) == (0.75, 0.5)
    assert out["sources"]["lab"]["other_airtime_named"] == 0.2
    assert out["classes"][G]["precision"] == 0.75
    assert (out["confusion"][N][G], out["confusion"]["unknown"]["missed"]) == (1, 1)
