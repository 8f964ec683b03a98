"""What the Snakefile needs before any job runs."""
