"""Checking a folder of results: against its receipts, by recomputing, and with the models."""
