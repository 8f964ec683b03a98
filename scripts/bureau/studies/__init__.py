"""The published studies: their tasks, the policies that they compare, and their tables."""
