"""The T-PRIME paper's experiments, on generated signals."""
