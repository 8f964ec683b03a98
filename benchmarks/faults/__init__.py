"""The campaign of faults: each is done to the real workflow, on the 135M model."""
