"""The benchmark of a model that is split over several workers on one machine."""
