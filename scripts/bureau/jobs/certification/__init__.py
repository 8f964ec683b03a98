"""Audits, the certificate that they give, and the status of each row."""
