"""RadioLLM: a language model between a signal encoder and a decoder (Chen et al., 2025)."""
