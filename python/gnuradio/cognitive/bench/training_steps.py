"""Each network with its own loss, batch and optimisers, for `training`."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from ..core.labels import TPRIME_CLASSES
from ..core.shipped import DEFAULT_DENOISER, RADIOLLM
from ..nets.denoise_stream import FloorFinder, Remodulator, Shrinker
from ..nets.modulation import ModulationNamer
from ..nets.small_frames import SmallFrames
from ..nets.wifi_stream import Shape, WifiStream
from ..train import examples, field_windows, loop, modulation_lesson
from ..train.denoise_stream import floor_lesson, gain_lesson, symbol_lesson
from ..train.feed import Shard
from ..train.loss import stream_loss, window_loss
from ..train.networks import NETWORKS
from ..train.radiollm import pretrain, sets, tasks, weights
from .setting import Bench
from .timing import Job


def _step(
    name: str, net: nn.Module, hidden: nn.Module | None, loss: Callable[..., Tensor], shard: Shard
) -> Job:
    """hidden: the part that Muon trains. loss: of the network and the shard's tensors."""
    net.to(loop.device()).train()
    learnt = [parameter for parameter in net.parameters() if parameter.requires_grad]
    optimizers = loop.muon_and_adam(net, hidden) if hidden else [loop.adam(learnt)]
    batch = loop.tensors(shard)

    def run() -> None:
        net.zero_grad()
        (value := loss(net, *batch)).backward()
        for optimizer in optimizers:
            optimizer.step()
        value.item()  # which waits for a GPU

    return Job(f"{name}, batch of {len(shard[-1])}", 1, run, "steps")


def _restoring(bench: Bench, name: str, net: nn.Module, hidden: nn.Module | None, full: int) -> Job:
    lesson = pretrain.Restoring([sets.generated(bench.seed, 20)], tasks.FIELD, bench.seed)
    shard = lesson.draw(bench.size(full, 2), np.random.default_rng(bench.seed))
    return _step(name, net, hidden, lesson.loss, shard)


def steps(bench: Bench) -> Iterator[Job]:
    torch.set_num_threads(1)
    torch.manual_seed(bench.seed)
    rng, batch = np.random.default_rng(bench.seed), partial(bench.size, least=2)
    for name in "tprime-lg", "tprime-sm":
        shard: Shard = field_windows.make_shard(bench.seed, 0, batch(64), NETWORKS[name].window)
        net = NETWORKS[name].build(len(TPRIME_CLASSES))
        yield _step(name, net, None, partial(window_loss, multi_label=False), shard)

    stream = WifiStream(Shape())
    shard = examples.make_shard(bench.seed, 0, batch(64), Shape().window)
    yield _step("wifi-stream", stream, stream.layers, stream_loss, shard)

    namer = ModulationNamer(len(modulation_lesson.OUTPUTS))
    shard = modulation_lesson.make_shard(batch(64), rng)
    yield _step("modulation", namer, namer.trunk.blocks, modulation_lesson.loss, shard)

    floor, symbols = FloorFinder(), Remodulator()
    shard = floor_lesson.make_shard(batch(256), rng)
    yield _step("denoise-stream floor", floor, floor.hidden, floor_lesson.loss, shard)
    shard = symbol_lesson.make_shard(batch(48), rng)
    yield _step("denoise-stream symbols", symbols, symbols.trunk.blocks, symbol_lesson.loss, shard)
    shard = gain_lesson.make_shard(bench.model(DEFAULT_DENOISER).stage, batch(6), rng)
    yield _step("denoise-stream gains", Shrinker(), None, gain_lesson.loss, shard)

    small = SmallFrames(0)
    yield _restoring(bench, "small-frames", small, small.trunk, 192)


def radiollm_step(bench: Bench) -> Job:
    return _restoring(bench, RADIOLLM, weights.load(RADIOLLM).network(), None, 32)
