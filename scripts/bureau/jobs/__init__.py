"""A user's job: from the rows of a file to tasks, and from decisions back to a file."""
