"""Work with model files."""

import argparse
import json
import sys
from pathlib import Path

from ..core.providers import CPU, CUDA, TENSORRT
from ..data import check_output
from . import models_adopt, models_show, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    models_show.add_actions(actions)
    models_adopt.add_action(actions)

    text = "Join RadioLLM's weights with their language model, into an ONNX file."
    command = actions.add_parser(
        "build", help=text, description=f"{text} GPT-2 is 550 MB, and is downloaded once."
    )
    command.add_argument("weights", metavar="WEIGHTS", help="radiollm, or a .safetensors file")
    command.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="(default: for radiollm your cache, where --model radiollm finds it; else here)",
    )
    options.add_backbone(command)
    command.add_argument("--float32", action="store_true", help="do not round to 8 bits")
    options.add_force(command)
    command.set_defaults(action=_build)

    text = "Turn a checkpoint from the T-PRIME authors' code into a model file."
    command = actions.add_parser(
        "import",
        help=text,
        description=f"{text} Only its weights are read. They do not show how the network was "
        "trained, so you state that.",
    )
    add = command.add_argument
    add("checkpoint", type=Path, metavar="CHECKPOINT", help="a .pt file")
    add("-o", "--output", type=Path, metavar="FILE", help="(default: its name with .onnx, here)")
    add(
        "--outputs",
        choices=["softmax", "sigmoid"],
        required=True,
        help="softmax for one protocol a window; sigmoid for the overlap models",
    )
    add(
        "--normalization",
        choices=["rms", "none"],
        required=True,
        help="rms if it was trained on normalised windows (RMSn in the authors' file names)",
    )
    options.add_force(command)
    command.set_defaults(action=_import)

    text = "Check a GPU's verdicts against the CPU's, and time it beside PyTorch."
    command = actions.add_parser(
        "check",
        help=text,
        description=f"{text} The air is generated, and transfers count. The status is 1 if a "
        "model disagrees or cannot run.",
    )
    add = command.add_argument
    add("models", nargs="*", metavar="MODEL", help="(default: all that are shipped or built)")
    options.add_provider(command, CUDA)
    add(
        "--samples",
        type=options.between(int, 50_000, 20_000_000),
        default=4_000_000,
        metavar="N",
        help="of air for each model (default: %(default)s)",
    )
    options.add_seed(command)
    add("--json", action="store_true", help="print the figures as one JSON object")
    command.set_defaults(action=_check)


def _build(args: argparse.Namespace) -> None:
    from ..core.shipped import BUILT_MODELS, built_path

    output = args.output or Path(f"{Path(args.weights).stem}.onnx")
    if args.weights in BUILT_MODELS and not args.output:
        output = built_path(args.weights)
        if output.exists() and not args.force:
            print(f"{output} is built already. Add --force to build it again.", file=sys.stderr)
            return
        output.parent.mkdir(parents=True, exist_ok=True)
    check_output(output, args.force, [args.weights])

    from ..train.radiollm import onnx_file, weights

    loaded = weights.load(args.weights).on(args.backbone)
    print("Building, which takes a minute or two.", file=sys.stderr)
    onnx_file.build(loaded, output, int8=not args.float32)
    print(f"Wrote {output}.", file=sys.stderr)


def _import(args: argparse.Namespace) -> None:
    output = args.output or Path(f"{args.checkpoint.stem}.onnx")
    check_output(output, args.force, [args.checkpoint])

    from ..train.upstream import import_checkpoint

    import_checkpoint(
        args.checkpoint, output, args.outputs == "sigmoid", args.normalization == "rms"
    )
    print(
        f"Wrote {output}. The authors' class for 802.11n learnt from 802.11ac packets, "
        "so it is labelled 802.11n/ac.",
        file=sys.stderr,
    )


def _check(args: argparse.Namespace) -> bool:
    from ..core.cuda import find_gpu
    from ..core.model import Model
    from ..core.session import ProviderError
    from ..core.shipped import BUILT_MODELS, built_path, bundled_models
    from .provider_check import check
    from .report import table

    if args.provider in (CUDA, TENSORRT):
        find_gpu(args.provider)  # one line, not one for each model
    names = [*bundled_models(), *(name for name in BUILT_MODELS if built_path(name).is_file())]
    if args.provider == TENSORRT and not args.models:
        names = [name for name in names if not Model(name, provider=CPU).contract.stages]
    results, failed = {}, False
    for name in args.models or names:
        try:
            results[name] = check(name, args.provider, args.samples, args.seed)
        except ProviderError as error:
            print(error, file=sys.stderr)
            failed = True
    rows = [("model", "agrees with CPU", "whole MS/s", "networks MS/s", "PyTorch MS/s", "ratio")]
    rows += [
        (
            name,
            f"{r.agreement:.1%}{'' if r.passed else ' FAIL'}",
            f"{r.whole / 1e6:.4g}",
            f"{r.networks / 1e6:.4g}",
            f"{r.pytorch / 1e6:.4g}" if r.pytorch else "-",
            f"{r.networks / r.pytorch:.1f}" if r.pytorch else "-",
        )
        for name, r in results.items()
    ]
    print(json.dumps({n: r._asdict() for n, r in results.items()}) if args.json else table(rows))
    if not all(r.pytorch for r in results.values()):
        print("PyTorch is timed only on our networks, if it can use the device.", file=sys.stderr)
    return failed or not all(r.passed for r in results.values())


def run(args: argparse.Namespace) -> int:
    return int(args.action(args) or 0)
