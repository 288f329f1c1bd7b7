"""The authors' checkpoints and data, as small files in their layouts."""

import json

import numpy as np
import pytest
import torch
import tprime_layouts
from gnuradio import cognitive
from torch.nn import functional

from gnuradio.cognitive.synth.units import noise
from gnuradio.cognitive.train.upstream import load_tprime

TOKENS, WIDTH = 6, 32
WINDOW = TOKENS * WIDTH // 2


def upstream_state(classes=5, transfer=False):
    """Keyed and shaped as the authors' code saves it."""
    shapes = {"norm": (WIDTH,), "pre_classifier": (WIDTH, TOKENS * WIDTH)}
    for layer in ("transformer_encoder.layers.0.", "transformer_encoder.layers.1."):
        shapes |= {layer + "self_attn.in_proj": (3 * WIDTH, WIDTH)}
        shapes |= {layer + "self_attn.out_proj": (WIDTH, WIDTH)}
        shapes |= {layer + "linear1": (2048, WIDTH), layer + "linear2": (WIDTH, 2048)}
        shapes |= {layer + "norm1": (WIDTH,), layer + "norm2": (WIDTH,)}
    if transfer:
        shapes |= {"trainable_layer": (WIDTH, WIDTH), "trainable_classifier": (classes, WIDTH)}
    else:
        shapes |= {"classifier": (classes, WIDTH)}
    torch.manual_seed(0)
    state = {"pos_encoder.pe": torch.randn(1, 5000, WIDTH)}
    for name, shape in shapes.items():
        key = name + ("_" if name.endswith("in_proj") else ".")
        state[key + "weight"] = torch.randn(shape) * shape[-1] ** -0.5 + (len(shape) == 1)
        state[key + "bias"] = torch.randn(shape[0]) * 0.1
    return state


def by_the_spec(state, iq):
    """Logits, with none of the project's code."""

    def linear(x, key):
        return x @ state[key + "weight"].T + state[key + "bias"]

    def norm(x, key):
        return functional.layer_norm(x, (WIDTH,), state[key + ".weight"], state[key + ".bias"])

    x = norm(torch.from_numpy(iq.view(np.float32)).reshape(TOKENS, WIDTH), "norm")
    for at in ("transformer_encoder.layers.0.", "transformer_encoder.layers.1."):
        q, k, v = linear(x, at + "self_attn.in_proj_").reshape(TOKENS, 3, 8, -1).permute(1, 2, 0, 3)
        mixed = ((q @ k.mT / (WIDTH / 8) ** 0.5).softmax(-1) @ v).transpose(0, 1).flatten(1)
        x = norm(x + linear(mixed, at + "self_attn.out_proj."), at + "norm1")
        x = norm(x + linear(linear(x, at + "linear1.").relu(), at + "linear2."), at + "norm2")
    x = linear(x.flatten(), "pre_classifier.").relu()
    if "classifier.bias" in state:
        return linear(x, "classifier.")
    return linear(linear(x, "trainable_layer."), "trainable_classifier.")


def imported(main, state, outputs="softmax", normalization="rms"):
    torch.save({"model_state_dict": state, "optimizer_state_dict": {}, "loss": 0.1}, "theirs.pt")
    return main(
        "models", "import", "theirs.pt", "--outputs", outputs, "--normalization", normalization
    )


@pytest.mark.parametrize(
    ("classes", "transfer", "outputs", "normalization"),
    [(4, False, "softmax", "none"), (5, False, "softmax", "rms"), (5, True, "sigmoid", "rms")],
)
def test_an_imported_model_computes_what_the_spec_says(
    main, classes, transfer, outputs, normalization
):
    state = upstream_state(classes, transfer)
    status, _, said = imported(main, state, outputs, normalization)
    assert (status, "802.11n/ac" in said) == (0, True)
    iq = (noise(WINDOW, np.random.default_rng(0)) + 0.3) * np.float32(1e-3)  # so the level matters
    logits = by_the_spec(
        state, iq / np.linalg.norm(iq) * WINDOW**0.5 if normalization == "rms" else iq
    )
    expected = (logits.sigmoid() if outputs == "sigmoid" else logits.softmax(0)).tolist()
    verdicts = cognitive.classify(iq, 20e6, "theirs.onnx")
    assert verdicts[0].probabilities == pytest.approx(expected, abs=1e-4)
    firing = [p for p in expected if p > 0.5 and outputs == "sigmoid"] or [max(expected)]
    assert [v.confidence for v in verdicts] == pytest.approx(firing, abs=1e-4)


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"norm.weight": Trap()}, "plain weights"),
        ({"conv.weight": torch.zeros(3)}, "T-PRIME's layers"),
        (upstream_state() | {"norm.bias": torch.zeros(3)}, "size mismatch"),
        (upstream_state() | {"cls_token": torch.zeros(3)}, "class-token"),
        (upstream_state() | {"norm.bias": torch.full((WIDTH,), np.nan)}, "NaN"),
        (
            upstream_state() | {"pre_classifier.weight": torch.zeros(1).expand(WIDTH, 1 << 32)},
            "over",
        ),
        (upstream_state(7), "7 classes"),
        (upstream_state(transfer=True), "--outputs sigmoid"),
    ],
)
def test_a_wrong_checkpoint_is_one_line_and_runs_no_code(main, tmp_path, state, cause):
    status, _, said = imported(main, state)
    assert (status, cause in said, said.count("\n")) == (1, True, 1), said
    assert [path.name for path in tmp_path.iterdir()] == ["theirs.pt"]


def test_training_and_scoring_on_released_bursts(main, tmp_path):
    folder = tprime_layouts.write_bursts(tmp_path)
    assert main("train", "cnn1d", "--data", folder, "--steps", 1)[0] == 0
    contract = cognitive.Model("cnn1d.onnx").contract
    assert (len(contract.labels), contract.normalization.kind) == (4, "none")
    scores = json.loads(
        main("evaluate", "--data", f"{folder}_TEST", "--model", "tprime-sm", "--json")[1]
    )
    assert scores["20 dB"]["right"] > 0.7 > scores["-30 dB"]["right"]


def test_the_time_split_and_the_scenario_split_score_different_files(main, tmp_path):
    folder = tprime_layouts.write_rooms(tmp_path)
    evaluate = "evaluate", "--data", folder, "--model", "tprime-lg", "--json"
    by_time = json.loads(main(*evaluate)[1])
    by_room = json.loads(main(*evaluate, "--hold-out", "RM_142_1")[1])
    assert (by_time["RM_142_1"]["windows"], by_room["RM_142_1"]["windows"]) == (10, 50)
    assert "RM_573C_2" in by_time.keys() - by_room.keys()
    assert by_room["RM_142_1"]["exact"] > 0.9
    assert "RM_142_1" in main(*evaluate, "--hold-out", "kitchen")[2]


def test_overlap_captures_train_the_multi_label_variant_and_its_transfer_form(main, tmp_path):
    tprime_layouts.write_overlaps(tmp_path / "data", samples=4608)
    train = "train", "tprime-sm", "--data", "data", "--steps", 1
    assert main(*train)[0] == 0
    assert main(*train, "--transfer", "tprime-sm.onnx.checkpoint", "-o", "new.onnx")[0] == 0
    assert cognitive.Model("tprime-sm.onnx").contract.kind == "multi-label"
    trunk, new = (
        load_tprime(tmp_path / f"{name}.onnx.checkpoint") for name in ("tprime-sm", "new")
    )
    assert torch.equal(trunk.pre_classifier.weight, new.pre_classifier.weight)
    scores = json.loads(main("evaluate", "--data", "data", "--model", "new.onnx", "--json")[1])
    assert {"O1-25", "O1-50", "O2-25", "O2-50"} < scores.keys()
    assert len(scores["O2-25"]["classes"]) == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "wifi-stream", "--overlap"], "--overlap does not apply"),
        (["train", "resnet", "--transfer", "x"], "--transfer does not apply to resnet"),
        (["train", "tprime-sm", "--hold-out", "x"], "--data"),
        (["train", "tprime-sm", "--data", "nowhere"], "not a folder"),
        (["train", "tprime-sm", "--transfer", "nothing.pt"], "nothing.pt"),
    ],
)
def test_options_that_do_not_fit_are_refused(main, arguments, cause):
    status, _, said = main(*arguments)
    assert (status, cause in said) == (1, True), said
