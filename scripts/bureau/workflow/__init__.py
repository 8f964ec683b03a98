"""What the Snakefile needs before any job runs."""

from bureau.files.shipped import ROOT

SNAKEFILE = str(ROOT / "Snakefile")  # Public: what a user's `module` names.
