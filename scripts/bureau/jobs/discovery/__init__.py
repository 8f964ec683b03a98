"""`bureau discover`: proposing labels for texts that have none. docs/discover.md has the method."""
