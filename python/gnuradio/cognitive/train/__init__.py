"""Fit, calibrate and export models, and score them. Scoring needs no torch."""
