"""The command `bureau`: it writes a job file, and runs the workflow on it."""
