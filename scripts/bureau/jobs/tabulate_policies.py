"""Write Table 3, Table 4 and the table of answers."""

import sys
from pathlib import Path

from bureau.errors import warn
from bureau.files.records import read_record, read_records
from bureau.files.tables import write_table
from bureau.report.tables import answer_row, summary, table3_row, table4_row


def run(
    concluded: list[Path],
    scores: list[Path],
    costs: list[Path],
    table3: Path,
    table4: Path,
    answers: Path,
) -> None:
    totals = list(map(read_record, costs))
    machines = sorted({machine for total in totals for machine in total["hardware"]})
    rows3, rows4, answer_rows = [], [], []
    for its_answers, its_scores, total in zip(concluded, scores, totals, strict=True):
        policy = its_answers.parent.name
        marks = {score["id"]: score for score in read_records(its_scores)}
        scored = [answer | marks.get(answer["id"], {}) for answer in read_records(its_answers)]
        total |= {
            "hardware": "; ".join(total["hardware"]),
            "mixed_hardware": int(len(machines) > 1),
        }
        rows3.append(table3_row(policy, scored, total))
        rows4.append(table4_row(policy, scored) | {"models": total["models"]})
        answer_rows += [answer_row(policy, answer) for answer in scored]
    write_table(table3, rows3)
    write_table(table4, rows4)
    write_table(answers, answer_rows)

    print(f"\n{table3}\n{summary(rows3)}\n", file=sys.stderr)
    if len(machines) > 1:
        warn(f"{table3} mixes times from {' and from '.join(machines)}; see config/cold.yaml")
