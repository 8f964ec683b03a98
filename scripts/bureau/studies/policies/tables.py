"""The rows of Table 3, Table 4 and the table of answers, from scored answers."""

import json

from bureau.cascade.kinds import all_kinds
from bureau.files.records import Record
from bureau.studies.statistics import proportion, share


def _proportion(rows: list[Record], key: str, prefix: str = "") -> Record:
    return proportion(sum(row[key] for row in rows), len(rows), prefix)


def table3_row(policy: str, answers: list[Record], costs: Record) -> Record:
    scored = [answer for answer in answers if "correct" in answer]
    row = {
        "policy": policy,
        "correct": sum(answer["correct"] for answer in scored),
        "total": len(scored),
        **_proportion(scored, "correct"),
        "seconds": costs["seconds"],
        "tokens": costs["tokens"],
        "audited_correct": sum(answer["audited_correct"] for answer in scored),
        **_proportion(scored, "audited_correct", "audited_"),
    }
    for kind in all_kinds():
        marks = [answer["correct"] for answer in scored if answer["kind"] == kind]
        row |= {
            f"{kind}_correct": sum(marks),
            f"{kind}_total": len(marks),
            f"{kind}_accuracy": share(sum(marks), len(marks)),
        }
    accepted = [answer for answer in answers if answer["status"] == "accepted"]
    row["accepted"] = len(accepted)
    row["accepted_correct"] = sum(answer.get("audited_correct", False) for answer in accepted)
    return row | costs


def table4_row(policy: str, answers: list[Record]) -> Record:
    audits = [a["cases"] for a in answers if a["status"] == "accepted" and a.get("cases")]
    passed = sum(all(case["passed"] for case in cases) for cases in audits)
    return {
        "policy": policy,
        "tasks_accepted": len(audits),
        "tasks_passed": passed,
        "cases_passed": sum(case["passed"] for cases in audits for case in cases),
        "cases_total": sum(map(len, audits)),
        "false_acceptance": share(len(audits) - passed, len(audits)),
    }


def answer_row(policy: str, answer: Record) -> Record:
    value = answer["answer"]
    marks = {
        key: int(answer[key]) if key in answer else None for key in ("correct", "audited_correct")
    }
    return {
        "policy": policy,
        "id": answer["id"],
        "kind": answer["kind"],
        "answer": json.dumps(value, ensure_ascii=False)
        if isinstance(value, dict | list)
        else value,
        "status": answer["status"],
        "model": answer["model"],
        **marks,
        "step": answer["step"],
        "reason": answer["reason"],
        "flags": "; ".join(answer["flags"]),
    }
