"""The names of a model's tensors. docs/models.md describes them."""

#: The graph's input, its optional inputs from a kernel (see `Contract.kernel`), and its output.
INPUT, MEASUREMENTS, FEATURES, OUTPUT = "iq", "measurements", "features", "probabilities"

#: A denoiser's output.
DENOISED = "denoised"

#: For looks: an optional input that asks for each token's evidence, and that output; then one for
#: the evidence summed over each look, and its output.
GATHER, EVIDENCE, SUMS, LOOKS = "gather", "evidence", "sums", "looks"


def stage_tensor(stage: str, side: str, place: int) -> str:
    """The name of one of a stage's tensors. side: "in" or "out"."""
    return f"{stage}/{side}{place}"
