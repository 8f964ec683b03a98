"""The cascade: ask a tier, check its answers, and pass the rejected tasks to the next step."""
