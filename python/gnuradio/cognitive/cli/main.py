"""Choose a command, and turn what goes wrong into one line and an exit status."""

import argparse
import io
import logging
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import __version__
from ..core.errors import CognitiveError
from . import (
    annotate,
    bench,
    classify,
    demo,
    denoise,
    doctor,
    evaluate,
    finetune,
    generate,
    models,
    record,
    reproduce,
    survey,
    train,
    watch,
)
from .repeats import BadSamplesOnce
from .stopping import Stop, Terminated, handling

_COMMANDS = (
    classify,
    survey,
    annotate,
    record,
    watch,
    denoise,
    demo,
    generate,
    train,
    finetune,
    evaluate,
    reproduce,
    models,
    doctor,
    bench,
)
_EXTRAS = {
    **dict.fromkeys(("torch", "onnx", "safetensors"), "[train]"),
    **dict.fromkeys(("transformers", "peft"), "[radiollm]"),
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # or -8e6 is taken for an option

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message.rstrip('.')}. See `{self.prog} --help`.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gr-cognitive", description="Name and denoise signals on the air.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in _COMMANDS:
        text = module.__doc__ or ""
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=text.splitlines()[0], description=text)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _fail(message: str, status: int = 1) -> int:
    print("gr-cognitive:", *message.splitlines(), file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    (handler := logging.StreamHandler()).addFilter(BadSamplesOnce())
    logging.basicConfig(format="%(message)s", handlers=[handler])
    logging.getLogger("gnuradio.cognitive").setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # Our matrices are tiny, and BLAS threads only spin beside the real work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["GR_CONF_LOG_LOG_FILE"] = "stderr"  # GNU Radio logs to standard output by default
    try:
        with handling(Stop(Terminated), signal.SIGTERM):
            status = int(args.run(args) or 0)
        sys.stdout.flush()
    except CognitiveError as error:
        return _fail(str(error))
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get(error.name or "", "")
        return _fail(f"This needs {error.name}. Run `pip install '.{extra}'` in the source folder.")
    except Terminated:
        return _fail("Terminated.", 143)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:  # and exit would fail the same way
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # as after `| head`
            return 141
        return _fail(f"{error}. Check the path, its permissions and the free space.")
    return status
