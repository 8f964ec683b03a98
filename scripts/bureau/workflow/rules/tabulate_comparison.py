"""Write the comparison's table, as CSV, Markdown and LaTeX, and every pair's test."""

from pathlib import Path

from bureau.files.records import Record, replacing
from bureau.files.tables import show_table, write_table
from bureau.studies.outcomes import pair_rows, read_outcomes
from bureau.studies.policies.comparison import comparison_rows, typeset


def run(
    concluded: list[Path],
    scores: list[Path],
    costs: list[Path],
    combinations: Record,
    table: Path,
    pairs: Path,
    markdown: Path,
    latex: Path,
) -> None:
    outcomes = read_outcomes(concluded, scores, costs)
    rows = comparison_rows(combinations, outcomes)
    write_table(table, rows)
    write_table(pairs, pair_rows(outcomes))
    for path, style in ((markdown, "pipe"), (latex, "latex_booktabs")):
        with replacing(path) as draft:
            draft.write_text(typeset(rows, style), encoding="utf-8")
    show_table(table, rows, "model prompt seed audited_correct total difference p_value seconds")
