import io

import numpy as np
import onnxruntime
import pytest
import torch

from gnuradio.cognitive.nets.baselines import AmcNet, Cnn1d, Fft, McFormer, ResNet
from gnuradio.cognitive.nets.pairs import Pair

DEFAULTS = [(Cnn1d, 512), (ResNet, 1024), (AmcNet, 128), (McFormer, 128)]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("kind", "window", "count"),
    [
        (Cnn1d, 512, 4_123_972),
        (ResNet, 1024, 162_404),
        (AmcNet, 128, 462_553),
        (McFormer, 128, 72_036),
        (Cnn1d, 8192, pytest.approx(67e6, abs=0.5e6)),
        (AmcNet, 8192, pytest.approx(269e6, abs=0.5e6)),
        (McFormer, 2048, 72_036),
    ],
)
def test_sizes_are_the_published_ones(kind, window, count):
    with torch.device("meta"):
        assert sum(p.numel() for p in kind(window, 4).parameters()) == count


@pytest.mark.parametrize("size", [128, 1536, 8192])
def test_the_matmul_fft_equals_torch_fft_even_under_autocast(size):
    x = torch.randn(3, 2, size, dtype=torch.complex64)
    with torch.autocast("cpu"):
        spectrum = Fft(size)(Pair(x.real, x.imag))
    error = torch.complex(spectrum.re, spectrum.im) - torch.fft.fft(x)
    assert error.abs().max() < 1e-5 * size**0.5


def test_amcnet_attends_as_if_it_averaged_last():
    net, tokens = AmcNet(128, 4).eval(), torch.randn(2, 256, 128)
    heads = [f(tokens).view(2, 256, 2, 64).transpose(1, 2) for f in (net.query, net.key, net.value)]
    whole = torch.nn.functional.scaled_dot_product_attention(*heads)
    torch.testing.assert_close(net._attend(tokens), whole.mean(-1).flatten(1))


@pytest.mark.parametrize(("kind", "window"), DEFAULTS)
def test_every_parameter_gets_a_gradient_in_bfloat16(kind, window):
    net = kind(window, 4)
    with torch.autocast("cpu", torch.bfloat16):
        loss = torch.nn.functional.cross_entropy(net(torch.randn(4, window, 2)), torch.arange(4))
    loss.backward()
    assert all(p.grad.isfinite().all() for p in net.parameters())


@pytest.mark.filterwarnings("ignore:Constant folding")
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize(("kind", "window"), DEFAULTS)
def test_the_exported_graph_gives_the_same_logits_at_any_batch_size(kind, window):
    net, file = kind(window, 4), io.BytesIO()
    with torch.no_grad():  # with its first statistics, batch norm lets almost no signal through
        for _ in range(30 * (kind is AmcNet)):
            net(torch.randn(2, window, 2))
    torch.onnx.export(
        net.eval(),
        (torch.randn(2, window, 2),),
        file,
        input_names=["iq"],
        dynamic_axes={"iq": {0: "batch"}},
        opset_version=15,
        dynamo=False,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file.getvalue(), options, ["CPUExecutionProvider"])
    for batch in (1, 5):
        iq = torch.randn(batch, window, 2)
        (logits,) = session.run(None, {"iq": iq.numpy()})
        assert logits.shape == (batch, 4)
        np.testing.assert_allclose(logits, net(iq).detach(), atol=1e-5)


@pytest.mark.parametrize("kind", [Cnn1d, ResNet, AmcNet, McFormer])
def test_too_short_a_window_is_refused(kind):
    with pytest.raises(ValueError, match="window is 2"):
        kind(2, 4)
