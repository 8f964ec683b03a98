"""Time each engine on one model and one workload, and keep every run with its replies."""

from pathlib import Path

from bureau.files.errors import located
from bureau.files.records import Record, read_record, read_records, write_records
from bureau.models.card import weights_of
from bureau.models.engines import Settings
from bureau.studies.speed.engines import Course
from bureau.studies.speed.race import race
from bureau.studies.speed.table import BENCH, BUREAU, LOOP, SERVER


def run(requests: Path, card: Path, peers: Path, settings: Record, runs: Path) -> None:
    model, folder = read_record(card), Path(read_record(peers)["folder"])
    tried = {BUREAU: [""], SERVER: settings["server"], LOOP: [""]}
    if settings["workload"] == "score":
        tried[BENCH] = ["-fa on --repack 0", "-fa on --repack 1"]
    tried = {name: its for name, its in tried.items() if name in (BUREAU, *settings["engines"])}
    with located(f"model {model['name']}"):
        model["path"] = str(weights_of(model))
        course = Course(read_records(requests), model, Settings(**settings["engine"]), folder)
        found = list(race(course, tried, settings["rounds"]))
    named = {"model": model["name"], "workload": settings["workload"], "threads": course.threads}
    write_records(runs, (named | each for each in found))
