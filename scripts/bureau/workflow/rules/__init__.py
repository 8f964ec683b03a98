"""One module for each stage that a rule runs. Each has a function `run`."""
