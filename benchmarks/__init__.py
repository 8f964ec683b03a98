"""The benchmarks of users' jobs. Each runs the real command; see docs/job-results.md."""
