"""Save a Matplotlib figure whole or not at all."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from .outputs import replacing

#: Decorates a function that draws users' text, which may hold a dollar sign.
plain_text = rc_context({"text.parse_math": False})


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=110, format="png")
