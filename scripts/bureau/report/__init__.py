"""Scoring and tables."""
