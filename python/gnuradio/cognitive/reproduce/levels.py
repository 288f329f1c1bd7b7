"""What RMS normalisation is worth as the transmitter's power falls (the paper's Table VIII)."""

import numpy as np

from ..core.labels import TPRIME_CLASSES
from ..synth.field import INDOOR, steady_air
from ..synth.paper import PROTOCOLS
from ..synth.scene import NOISE_DBFS, make_scene
from ..synth.units import Rng, amplitude, unit_power
from ..train.upstream import load_tprime
from ..train.window_export import answers
from ..train.window_scores import LOOK
from .study import LG, Study

#: The paper gives no received levels. Here 0 dBm arrives at this level and SNR.
WEAKEST_DBFS, WEAKEST_SNR_DB = -60, 10

_BATCH = 122  # the authors' code takes one RMS over a batch of this many


def levels(study: Study, rng: Rng) -> dict[str, dict[str, float]]:
    """By power in dBm and by normalisation, the share of LG's windows that is right."""
    study.model("field", LG)
    net = load_tprime(study.checkpoint("field", LG))  # int8 scales would assume unit RMS
    labels, scores = np.resize(PROTOCOLS, 4 * study.size.windows), {}
    for dbm in (0, 10, 20, 30):
        airs = (steady_air(label, WEAKEST_SNR_DB + dbm, INDOOR) for label in labels)
        iq = np.array([make_scene(2 * LOOK, air, rng)[0][LOOK:] for air in airs])
        iq *= amplitude(WEAKEST_DBFS - WEAKEST_SNR_DB - NOISE_DBFS)
        batches = [iq[at : at + _BATCH] for at in range(0, len(iq), _BATCH)]
        ways = {
            "none": iq,
            "batch": np.concatenate(list(map(unit_power, batches))),
            "window": np.array(list(map(unit_power, iq))),
        }
        scores[str(dbm)] = {
            way: float(np.mean(np.take(TPRIME_CLASSES, answers(net, x).argmax(1)) == labels))
            for way, x in ways.items()
        }
    return scores
