"""One folder for each experiment, and the statistics and plots that they share."""
