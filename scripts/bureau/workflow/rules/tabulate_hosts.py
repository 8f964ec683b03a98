"""Write the table of a model over several workers."""

from pathlib import Path

from bureau.files.records import read_records
from bureau.files.tables import show_table, write_table
from bureau.studies.hosts.table import hosts_rows


def run(runs: list[Path], table: Path) -> None:
    rows = hosts_rows(read_records(*runs))
    write_table(table, rows)
    show_table(table, rows, "link delay_ms sequences tokens_per_s peak_mib same_replies")
