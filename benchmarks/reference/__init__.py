"""Converted models against their makers' own tokenizers and weights."""
