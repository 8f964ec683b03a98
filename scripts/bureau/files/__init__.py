"""Users' tables, the workflow's records, errors and child processes."""
