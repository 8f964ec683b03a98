"""The `bureau` command, which writes a job file and runs the workflow on it."""
