"""`bureau discover`, which proposes labels for unlabelled texts. See docs/discover.md."""
