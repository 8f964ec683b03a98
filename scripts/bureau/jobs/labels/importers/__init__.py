"""Each source of labels is read here, and imported into the store."""
