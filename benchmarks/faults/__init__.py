"""The fault-injection campaign, which disturbs the real workflow running on the 135M model."""
