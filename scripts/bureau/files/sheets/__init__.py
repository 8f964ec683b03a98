"""Reading and writing users' tables in each supported format."""
