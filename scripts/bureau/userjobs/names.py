"""How a job names its files and its learned tier."""

JOB, FIT, TRIAL = "job", "job_fit", "job_trial"
EMBEDDER_CARD = f"{FIT}/embedder.json"
REPORT = "report.html"
SUMMARY = f"{JOB}/summary.json"
POPULATION = "population.json"
LEARNED = "learned"
LEARNED_STEP = f"0-{LEARNED}"
