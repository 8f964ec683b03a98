"""Write Table 3, Table 4 and the table of answers."""

from pathlib import Path

from bureau.files.tables import show_table, write_table
from bureau.studies.outcomes import read_outcomes
from bureau.studies.policies.tables import answer_row, table3_row, table4_row


def run(
    concluded: list[Path],
    scores: list[Path],
    costs: list[Path],
    table3: Path,
    table4: Path,
    answers: Path,
) -> None:
    rows3, rows4, answer_rows = [], [], []
    for policy, outcome in read_outcomes(concluded, scores, costs).items():
        mark, models = outcome.mark(), {"models": outcome.costs["models"]}
        rows3.append(table3_row(policy, outcome.answers, outcome.costs) | mark)
        rows4.append(table4_row(policy, outcome.answers) | models | mark)
        answer_rows += [answer_row(policy, answer) | mark for answer in outcome.answers]
    write_table(table3, rows3)
    write_table(table4, rows4)
    write_table(answers, answer_rows)
    shown = " ".join(["policy correct audited_correct total accepted seconds", *mark])
    show_table(table3, rows3, shown)
