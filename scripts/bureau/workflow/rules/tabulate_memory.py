"""Write Table 2, the break-even delays and their plot."""

from pathlib import Path

from bureau.files.records import read_records
from bureau.files.tables import show_table, write_table
from bureau.studies.memory.table import table_rows
from bureau.studies.plots import plot_break_even


def run(runs: list[Path], checks: Path, table: Path, even: Path, plot: Path) -> None:
    rows, checked = table_rows(read_records(*runs)), read_records(checks)
    write_table(table, rows)
    write_table(even, checked)
    plot_break_even(rows, checked, plot)
    show_table(
        table, rows, "condition delay_ms steps_per_s gain read_gib peak_mib max_diff measure"
    )
    show_table(even, checked, "baseline break_even_ms delay_ms gain as_predicted")
