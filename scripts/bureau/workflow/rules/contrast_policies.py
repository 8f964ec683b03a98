"""Write the paired tests between Table 3's policies, and plot their accuracy against time."""

from pathlib import Path

from bureau.files.tables import write_table
from bureau.studies.outcomes import pair_rows, read_outcomes
from bureau.studies.plots import plot_tradeoff
from bureau.studies.policies.tables import table3_row


def run(
    concluded: list[Path], scores: list[Path], costs: list[Path], pairs: Path, plot: Path
) -> None:
    outcomes = read_outcomes(concluded, scores, costs)
    write_table(pairs, pair_rows(outcomes))
    plot_tradeoff([table3_row(name, o.answers, o.costs) for name, o in outcomes.items()], plot)
