"""The labels that people give: the store that keeps them, and the importers that fill it."""
