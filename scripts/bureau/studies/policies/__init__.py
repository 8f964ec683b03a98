"""The cascade study: Tables 3 and 4, and comparisons of its policies."""
