"""Checks of converted models against the original tokenizers and weights."""
