"""How a job names its files and its learned tier."""

JOB, FIT, TRIAL = "job", "job_fit", "job_trial"
POPULATION = "population.json"
LEARNED = "learned"
LEARNED_STEP = f"0-{LEARNED}"
