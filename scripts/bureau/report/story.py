"""The explanation (story) of one answer, as blocks of text for the page and the terminal.

A chapter is `[title, outcome, blocks]`, and a block `[form, label, content]`:

    line, text, prompt, diff    a string
    shares                      pairs of a name and a probability
    checks                      pairs of whether one passed, and what it said
    rows                        for each other row: its number if it has one, its label and its text
    source                      the text in pieces, of which every second is evidence
"""

import difflib
import json
import marshal
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from bureau.cascade.history import SECTIONS, best_of
from bureau.cascade.kinds.label_sets import UNLISTED
from bureau.cascade.kinds.quoting import quotes_of
from bureau.cascade.kinds.weighing import OPINIONS
from bureau.cascade.types import Decision, Task, text_of
from bureau.files.records import Record, read_records, stream_records
from bureau.jobs.names import LEARNED_STEP
from bureau.models.request import Reply

Block = list[Any]
Chapter = list[Any]

_SHARES = {
    "scores": "Probabilities, after any correction for the model's label bias and other evidence",
    "prior": "The learned tier's uncalibrated scores",
    "approval": "Approval of each function",
}
_OUTCOMES = {"rejected": "not accepted"}
_LETTERED = re.compile(r"^([A-Z])\. .+", re.MULTILINE)
_TOLD_ELSEWHERE = ("label", "confidence", "logits")


@dataclass(frozen=True, slots=True)
class Row:
    names: tuple[str, ...]  # The names that `bureau explain` accepts. The first is displayed.
    text: str
    answer: Any
    confidence: float | None
    facets: dict[str, str]  # The values that the report can filter by.
    story: Callable[[], list[Chapter]]

    def title(self) -> str:
        policy = self.facets.get("policy")
        # Its `fast` and `best` may differ from Table 3's.
        if self.facets.get("study") == "frontier":
            policy = f"the frontier's {policy}"
        return f"{self.names[0]} under {policy}" if policy else f"Row {self.names[0]}"


class Trail:
    """The decisions in some files and the model replies stored beside them, indexed by task."""

    def __init__(self, files: Iterable[Path], words: dict[str, str] = _OUTCOMES) -> None:
        """Read the files. `words` maps each outcome of a step to the word shown for it."""
        self._words = words
        # Decisions are stored packed, because a million dicts would take gigabytes.
        self._packed: dict[str, tuple[bytes, ...]] = defaultdict(tuple)
        self.replies: dict[tuple[str, str], list[Reply]] = defaultdict(list)
        for path in files:
            step = ""
            for decision in stream_records(path):
                self._packed[decision["id"]] += (marshal.dumps(decision),)
                step = decision["step"]
            if step not in ("", LEARNED_STEP):
                for reply in read_records(path.with_name("replies.jsonl")):
                    self.replies[reply["id"], step].append(reply)

    def decisions(self, identifier: str) -> list[Decision]:
        return list(map(marshal.loads, self._packed.get(identifier, ())))

    def chapters(self, task: Task, remark: str = "") -> list[Chapter]:
        chapters, earlier = [], list[Decision]()
        for step, group in groupby(self.decisions(task["id"]), lambda d: d["step"]):
            decisions, outcomes = list(group), dict[str, None]()
            blocks = [b for r in self.replies.get((task["id"], step), []) for b in _reply(r)]
            for decision in decisions:
                outcome = str(self._words.get(decision["outcome"], decision["outcome"]))
                blocks += _decision(task, decision, earlier, len(decisions) > 1)
                if decision["outcome"] != "accepted":
                    item = f" ({decision['item']})" * (len(decisions) > 1)
                    blocks.append(["line", f"Why {outcome}{item}", decision["reason"]])
                outcomes[outcome] = None
            models = ", ".join(dict.fromkeys(each["model"] for each in decisions))
            chapters.append([f"Step {step}{remark}: {models}", ", ".join(outcomes), blocks])
            earlier += decisions
        return chapters


def shown(value: object) -> str:
    if value is None or value == []:
        return "(none)"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_inner(each)}" for name, each in value.items())
    return ", ".join(map(_inner, value)) if isinstance(value, list) else str(value)


def _inner(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else shown(value)


def value_block(label: str, value: object) -> Block:
    return ["text" if "\n" in (text := shown(value)) else "line", label, text]


def evidence_of(decision: Decision | None) -> list[tuple[int, int]]:
    if decision is None:
        return []
    places = [*decision["facts"].get("fields", {}).values()]
    places += [check["values"] for check in decision["checks"] if check["check"] == "evidence"]
    return [(each["start"], each["end"]) for each in places if "start" in each]


def marked(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """Split a text into alternating unmarked and marked pieces, merging overlapping spans."""
    cuts: list[int] = []
    for start, end in sorted(spans):
        if cuts and start <= cuts[-1]:
            cuts[-1] = max(cuts[-1], end)
        else:
            cuts += [start, end]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def task_blocks(task: Task, evidence: list[tuple[int, int]]) -> list[Block]:
    blocks: list[Block] = [["source", "Text", marked(text_of(task), evidence)]]
    for key in ("question", "options", "conditions", "fields", "tests"):
        if value := task.get(key):
            blocks.append(
                value_block(key.title(), "\n".join(task["tests"]) if key == "tests" else value)
            )
    return blocks


def shares_block(label: str, shares: dict[str, float]) -> Block:
    ranked = sorted(shares.items(), key=lambda each: -each[1])
    return ["shares", label, [[name, round(share, 4)] for name, share in ranked]]


def _reply(reply: Reply) -> Iterator[Block]:
    mark = ", recorded" if reply.get("recorded") else ""
    about = f"{reply['model']} ({reply['part']}{mark})"
    if "prompt" in reply:
        yield ["prompt", f"Prompt to {about}", reply["prompt"]]
    if "error" in reply:
        yield ["line", f"No reply from {about}", reply["error"]]
        return
    if reply["text"] or not reply["logprobs"]:
        remark = ", cut at its limit" * (reply["finish"] == "length")
        if weight := reply.get("written_logprob"):
            remark += f", with probability {math.exp(weight):.3g}"
        yield ["text", f"Reply of {about}{remark}", reply["text"]]
    if reply["logprobs"]:
        # The options come last in a prompt, so they override similar lines in the user's text.
        lines = {line[1]: line[0] for line in _LETTERED.finditer(reply.get("prompt", ""))}
        lines = lines if lines.keys() >= reply["logprobs"].keys() else {}
        raw = {lines.get(o, o): math.exp(each) for o, each in reply["logprobs"].items()}
        yield shares_block(f"Raw probabilities of {about}", raw)


def test_checks(label: str, results: list[Record]) -> Block:
    def told(result: Record) -> str:
        failure = " should give {expected}, and gave: {actual}".format(**result)
        return str(result["input"] + ("" if result["passed"] else failure))

    return ["checks", label, [[result["passed"], told(result)] for result in results]]


def _facts(facts: Record) -> Iterator[Block]:
    for name, value in facts.items():
        if name in _TOLD_ELSEWHERE or value in (None, "", [], {}):
            continue
        if name in _SHARES:
            yield shares_block(_SHARES[name], value)
        elif name == "probabilities":
            yield from (
                shares_block(f"Probabilities, order {k}", each) for k, each in value.items()
            )
        elif name == SECTIONS and isinstance(value, dict):
            for subject, places in value.items():
                read = ", ".join(f"{start}:{end}" for start, end in places)
                yield ["line", f"Sections read for {subject}", f"characters {read}, and no others"]
        elif name == OPINIONS:
            yield from (["line", f"Label {tier}", label] for tier, label in value.items())
        elif name == "tests":
            yield test_checks("Visible tests", value)
        elif name == "fields":
            for field, each in value.items():
                quotes = ('"{quote}" at {start}:{end}'.format(**q) for q in quotes_of(each))
                place = "; ".join(quotes) or "absent"
                by = f", by {each['by']}" if "by" in each else ""
                yield ["line", field, f"{place}, confidence {each['confidence']:.3f}{by}"]
        else:
            yield value_block(name.replace("_", " ").capitalize(), value)


def _diff(before: Decision, after: Decision) -> Block:
    sides = [each["answer"].split("\n") for each in (before, after)]
    lines = difflib.unified_diff(sides[0], sides[1], before["step"], after["step"], lineterm="")
    return ["diff", "Change from the best function so far", "\n".join(lines) or "(none)"]


def _decision(task: Task, decision: Decision, earlier: list[Decision], many: bool) -> list[Block]:
    label = f"Answer for {decision['item']}" if many else "Answer"
    is_attempt = decision["outcome"] in ("accepted", "rejected")
    blocks = [value_block(label, decision["answer"])] if is_attempt else []
    if task["kind"] == "code" and decision["answer"]:
        before = best_of(earlier)
        blocks += [_diff(before, decision)] if before and before["answer"] else []
    for vote in decision["votes"]:
        blocks.append(
            value_block(f"Vote of {vote['model']}, merit {vote['merit']:g}", vote["answer"])
        )
    blocks += _facts(decision["facts"])
    checks = [
        [check["passed"], "; ".join([f"{check['check']}: {check['reason']}", *check["flags"]])]
        for check in decision["checks"]
    ]
    blocks += [["checks", "Checks", checks]] if checks and is_attempt else []
    if (
        decision["step"] == LEARNED_STEP
        and "prior" in (facts := decision["facts"])
        and not facts.keys() & {UNLISTED, OPINIONS}
    ):
        blocks.append(
            ["line", "Note", "the confidence is based on the ratio of the two best scores"]
        )
    return blocks
