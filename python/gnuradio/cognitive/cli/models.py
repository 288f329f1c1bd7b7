"""Work with model files."""

import argparse
import sys
from pathlib import Path

from ..data import check_output
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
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


def _build(args: argparse.Namespace) -> None:
    from ..core.model import BUILT_MODELS, built_path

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


def run(args: argparse.Namespace) -> None:
    args.action(args)
