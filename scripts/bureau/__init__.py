"""Checked answers from small local language models."""
