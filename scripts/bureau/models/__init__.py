"""Fetching, converting and identifying models."""
