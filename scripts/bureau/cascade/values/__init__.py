"""Finding and normalising typed values, such as amounts and dates, in texts and replies."""
