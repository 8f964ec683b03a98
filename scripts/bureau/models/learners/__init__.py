"""The learned first tier: a classifier fitted on the user's labels."""
