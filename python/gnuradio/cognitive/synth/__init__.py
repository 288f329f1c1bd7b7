"""Seeded waveforms, impairments and labelled scenes."""
