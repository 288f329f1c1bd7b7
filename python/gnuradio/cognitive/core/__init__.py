"""Contract, inference and verdicts: everything that decides, with no GNU Radio or torch."""
