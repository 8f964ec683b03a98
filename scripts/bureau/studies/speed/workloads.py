"""The benchmark's requests, built by the same policy steps that real runs use."""

from typing import Any

from bureau.cascade.kinds.base import Context
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import ask, judge
from bureau.cascade.types import Decision, Step
from bureau.files.records import Record
from bureau.files.shipped import ROOT
from bureau.files.text import read_yaml
from bureau.models.request import Reply
from bureau.studies.invoices import make_invoices
from bureau.studies.sections.transactions import plain_tasks, sentence_tasks

# For each workload: the policy and step that build its requests, and the kind of its tasks.
SOURCES = {
    "score": ("job_classify", 0, "triage"),
    "blocks": ("blocks", 0, "filter"),
    "extract": ("job_extract", 0, "extract"),
    "write": ("P4", 0, "code"),
    "repair": ("P4", 2, "code"),
}
LONG = "long"  # One long reply alone, as at the end of a cascade. No step asks for it.
_LONG_TEXT, _LONG_TOKENS = "Write a long story about a lighthouse keeper.", 128
DATA_FILES = [ROOT / "data" / f"{name}.yaml" for name in ("speed", "sentences", "invoices")]
_INVOICE_FIELDS = {"seller": "text", "issuer_cnpj": "tax_id", "buyer": "text", "total": "money"}


def _tasks(workload: str, count: int) -> list[Any]:
    given: Any = read_yaml(DATA_FILES[0])
    if workload == "score":
        phrases: Any = read_yaml(DATA_FILES[1])
        made = sentence_tasks("speed", 0, count, phrases["test"])
        texts = dict.fromkeys(text for task in made for text in task["records"].values())
        shared = {"question": given["question"], "descriptions": given["labels"]}
        return [shared | {"text": text, "options": list(given["labels"])} for text in texts]
    if workload == "blocks":
        return list(plain_tasks("speed", 0, count))
    if workload == "extract":
        shared = {"question": "", "fields": _INVOICE_FIELDS}
        return [shared | {"text": each["text"]} for each in make_invoices("test", count)]
    return [
        {"text": text, "function": test.partition("(")[0], "tests": [f"assert {test}"], "try": code}
        for text, test, code in given["functions"]
    ]


def requests_of(workload: str, step: Step, count: int, sandbox: Sandbox) -> list[Record]:
    """Return at most `count` requests for a workload."""
    if workload == LONG:
        messages = [{"role": "user", "content": _LONG_TEXT}]
        return [{"id": LONG, "part": "answer", "messages": messages, "max_tokens": _LONG_TOKENS}]
    kind = SOURCES[workload][2]
    tasks = [
        task | {"id": f"{workload}-{number}", "kind": kind}
        for number, task in enumerate(_tasks(workload, count)[:count], 1)
    ]
    earlier: list[Decision] = []
    if workload == "repair":
        # The failing attempts are given, so that every model repairs the same ones.
        named: Reply = {"part": "answer", "model": step["models"][0]}
        attempts = [named | {"id": task["id"], "text": task["try"]} for task in tasks]
        earlier = judge(step, tasks, [], attempts, Context(sandbox))
    return ask(step, tasks, earlier)[:count]
