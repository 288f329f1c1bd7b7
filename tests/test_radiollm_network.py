from dataclasses import replace

import pytest
import torch
from tiny_backbones import SOURCE, WIDTH, design, frames
from torch.nn import functional

from gnuradio.cognitive.core.errors import ModelError
from gnuradio.cognitive.nets.frame_baselines import Mcldnn, PetCgdnn, UNet
from gnuradio.cognitive.nets.radiollm import hfe, prompt
from gnuradio.cognitive.nets.radiollm.attention import Attention
from gnuradio.cognitive.nets.radiollm.design import NO_BACKBONE, Source
from gnuradio.cognitive.nets.radiollm.growth import grow, narrowed
from gnuradio.cognitive.nets.radiollm.model import RadioLLM
from gnuradio.cognitive.nets.radiollm.patches import PatchEmbedding

FAMILIES = ["gpt2", "bert", "llama"]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def size(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_the_baselines_have_their_published_sizes():
    assert (size(Mcldnn(128, 11)), size(PetCgdnn(128, 11))) == (406_199, 71_871)
    assert size(UNet()) < 500_000 and UNet()(frames()).shape == (4, 128, 2)


def test_patches_are_a_circular_convolution_over_strided_windows():
    embedding, x = PatchEmbedding(), frames()[..., 0]
    windows = functional.pad(x, (0, 8), "replicate").unfold(1, 16, 8).transpose(1, 2)
    kernel = embedding.mix.weight.view(-1, 3, 16).transpose(1, 2)
    expected = functional.conv1d(functional.pad(windows, (1, 1), "circular"), kernel).mT
    torch.testing.assert_close(embedding(x), expected + embedding.positions[:16])


def test_hfe_convolves_as_complex_numbers_do():
    layer, x = hfe.ComplexConvolution(3, 5).eval(), torch.randn(2, 9, 3, dtype=torch.complex64)
    kernel = torch.complex(*layer.kernel.weight.view(5, 2, 3, 3).unbind(1))
    product = torch.view_as_real(functional.conv1d(x.mT, kernel, padding=1).mT).flatten(2)
    got = layer(hfe._taps(torch.view_as_real(x).flatten(2)))
    torch.testing.assert_close(got, (product + layer.kernel.bias).relu(), atol=1e-4, rtol=1e-4)


def test_sparse_attention_lets_20_of_32_queries_attend_and_sums_for_the_rest():
    attention, x = Attention(8, 8, 8, None, 1).eval(), torch.randn(3, 32, 8)
    sparse, full = attention(x, x, True, True), attention(x, x, True)
    attends = torch.isclose(sparse, full, atol=1e-5).all(2)
    sums = torch.isclose(sparse, attention.value(x).cumsum(1), atol=1e-4).all(2)
    assert (attends | sums).all() and set(attends.sum(1).tolist()) <= {20, 21}  # the first is both
    assert torch.equal(sparse, attention(x, x, True, True))


def test_the_prompt_gives_each_sequence_its_statistics():
    x = torch.cos(torch.arange(128) * torch.pi / 16)[None] * 2
    (text,) = prompt.prompts(SOURCE, prompt.DENOISE, x)
    assert text.startswith(prompt.preamble(SOURCE, prompt.DENOISE)) and "128 samples" in text
    assert "minimum -2.0000, maximum 2.0000" in text and "downward" in text
    assert {0, 32, 64, 96} < set(map(int, text.split("[")[1].strip("].").split(",")))


def test_the_prefix_is_the_k_anchors_nearest_the_summed_text(backbones):
    net, texts = RadioLLM(design(backbones["gpt2"])), ["short", "a much longer text"]
    for text, got in zip(texts, net.nearest(texts, net.anchors()), strict=True):
        summed = net.backbone.words[net.backbone.tokenizer(text)["input_ids"]].sum(0)
        assert got.tolist() == (net.anchors() @ summed).argsort(descending=True)[:7].tolist()


@pytest.mark.parametrize("family", FAMILIES)
def test_only_the_adapters_of_the_language_model_learn_and_are_saved(backbones, family):
    net = RadioLLM(design(backbones[family]), dropout=0.2)
    net(frames()).square().mean().backward()
    inside = {n: p for n, p in net.named_parameters() if n.startswith("backbone.model.")}
    adapters = {name for name in inside if "lora_" in name}
    assert adapters == {name for name, p in inside.items() if p.grad is not None}
    assert adapters == set(inside) & set(net.state_dict()) and adapters
    assert net.vocabulary_map.weight.grad.any() and net.hfe.stem.weight.grad.any()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_shared_prefix_gives_what_a_copy_for_each_sequence_does(backbones, family):
    backbone = RadioLLM(design(backbones[family])).eval().backbone
    tokens, prefix = torch.randn(4, 16, WIDTH), torch.randn(2, 7, WIDTH)[[1, 0, 1, 1]]
    plainly = backbone(tokens, prefix, torch.ones(4, 7, dtype=torch.bool))
    torch.testing.assert_close(backbone(tokens, prefix), plainly)
    torch.testing.assert_close(backbone(tokens[2:], prefix[:1]), plainly[2:])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("hptr", [True, False])
def test_a_frame_gets_the_same_answer_in_any_batch(backbones, family, hptr):
    net, x = RadioLLM(design(backbones[family], hptr=hptr)).eval(), frames()
    torch.testing.assert_close(net(x)[:1], net(x[:1]), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("export_mode", [True, False])
def test_only_the_papers_mode_sees_hidden_samples(backbones, export_mode):
    net, x = RadioLLM(design(backbones["gpt2"], export_mode=export_mode)).eval(), frames()
    visible = torch.rand(4, 128) < 0.6
    other = torch.where(visible[..., None], x, 5)
    assert torch.allclose(net(x, 0, visible), net(other, 0, visible), atol=1e-5) == export_mode


def test_each_set_has_its_own_length(backbones):
    sources = SOURCE, Source("Long frames.", 3000)
    net = RadioLLM(design(backbones["gpt2"], sources=sources, decoder="linear")).eval()
    assert net(frames(2, 1000), 1).shape == (2, 1000, 2)
    classifier = RadioLLM(design(backbones["gpt2"], sources=sources[1:], labels=("a", "b", "c")))
    assert classifier(frames(2, 3000)).shape == (2, 3)


@pytest.mark.parametrize(
    "changes", [{}, {"labels": ("a", "b")}, {"hptr": False}, {"faf": False, "decoder": "linear"}]
)
def test_growing_and_narrowing_change_no_answer(changes):
    net, x = RadioLLM(design(NO_BACKBONE, **changes)), frames()
    narrow = narrowed(net)
    narrow(frames(seed=1))  # so that its batch statistics are not the defaults
    grow(net, narrow, lambda: None)
    assert size(net) > 1.3 * size(narrow)
    for other in (net, narrowed(net)):
        torch.testing.assert_close(other.eval()(x), narrow.eval()(x), atol=1e-3, rtol=1e-3)


def test_a_backbone_that_joins_a_grown_network_only_nudges_it(backbones):
    net, x = RadioLLM(design(backbones["gpt2"], export_mode=True)).eval(), frames()
    narrow = narrowed(net).eval()
    grow(net, narrow, lambda: net(x))
    assert 0.01 < (net(x) - narrow(x)).norm() / narrow(x).norm() < 0.4


def test_a_random_backbone_is_the_same_each_time_and_not_the_pretrained_one(backbones, tmp_path):
    import tiny_backbones

    known = design(tiny_backbones.write(tmp_path, "gpt2", seed=1))
    random = replace(known, pretrained=False)
    first, second, other = (RadioLLM(d).backbone.fingerprint for d in (random, random, known))
    assert first == second != other


def test_a_backbone_in_a_pickle_is_not_loaded(backbones, tmp_path):
    import shutil

    folder = shutil.copytree(backbones["gpt2"], tmp_path / "pickled")
    (folder / "model.safetensors").unlink()
    torch.save({}, folder / "pytorch_model.bin")
    with pytest.raises(ModelError, match="safetensors"):
        RadioLLM(design(str(folder)))
