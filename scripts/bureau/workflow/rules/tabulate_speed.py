"""Write the speed table."""

from pathlib import Path

from bureau.files.records import read_records
from bureau.files.tables import show_table, write_table
from bureau.studies.speed.table import speed_rows


def run(runs: list[Path], table: Path) -> None:
    rows = [row for path in runs for row in speed_rows(read_records(path))]
    write_table(table, rows)
    show_table(table, rows, "model workload engine seconds speedup same_replies requests")
