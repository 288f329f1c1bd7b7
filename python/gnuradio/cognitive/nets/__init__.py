"""Torch modules: the networks and their fixed features."""
