"""The benchmark of a model over several workers, on one machine."""
