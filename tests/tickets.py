"""Made-up tickets, and a folder in which to run the command on them."""

import csv
import json
import os
import random
import subprocess
import sys

from bureau.files.shipped import PACKAGE

TOPICS = {
    "billing": ["I was charged twice", "The invoice is wrong", "Please refund my payment"],
    "outage": ["The site is down", "The server gives an error", "Nobody can load the page"],
    "delivery": ["My parcel has not arrived", "The courier lost the box", "Where is the shipment"],
}
ENDINGS = ["today", "again this week", "and I am annoyed", "so please help", "since the morning"]


def tickets(count, seed=0):
    chance = random.Random(seed)
    return [
        {
            "id": f"{number:05}",
            "text": f"{chance.choice(TOPICS[label])} {chance.choice(ENDINGS)}, ref {seed}-{number}",
            "label": label,
        }
        for number, label in enumerate(chance.choices(list(TOPICS), k=count))
    ]


def labelled(rows, count):
    chosen = set(random.Random(1).sample(range(len(rows)), count))
    return [row | {"label": row["label"] * (n in chosen)} for n, row in enumerate(rows)]


def save(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def load(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file))


class Desk:
    def __init__(self, path, package=PACKAGE, extra_path=""):
        self.path = path
        self._scripts = os.pathsep.join(map(str, filter(None, (package.parent, extra_path))))
        path.mkdir(exist_ok=True)

    def start(self, *words, module="bureau"):
        environment = {"BUREAU_CACHE": str(self.path / "cache"), "PYTHONPATH": self._scripts}
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, words)], cwd=self.path, text=True,
            env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        )  # fmt: skip

    def run(self, *words, module="bureau"):
        process = self.start(*words, module=module)
        output, errors = process.communicate()
        assert not process.returncode and "Traceback" not in errors, errors
        return output

    def cached(self):
        return sum(path.read_bytes().count(b"\n") for path in self.path.rglob("*.segment"))
