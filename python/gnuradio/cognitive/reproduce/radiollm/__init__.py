"""The RadioLLM paper's experiments."""
