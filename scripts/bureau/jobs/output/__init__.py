"""What a job tells its user: the summary, the promise and the counts."""
