"""Pretraining, fine-tuning, storing and exporting RadioLLM."""
