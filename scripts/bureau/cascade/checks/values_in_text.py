"""Check that each amount, number, date and tax id occurs in the text, and money is positive.

Two cases only get a warning: wrong check digits that are printed in the document, and a `text`
value that is not in the text, which may be a category. The check cannot tell the wanted value from
another one in the same text.
"""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case
from bureau.cascade.values.fields import occurs_in
from bureau.cascade.values.tax_ids import has_right_check_digits
from bureau.files.records import Record


def run(case: Case, attempt: Attempt, _: bool) -> Verdict:
    answer: Record = attempt.answer or dict.fromkeys(case.task["fields"])
    faults: list[str] = []
    flags: list[str] = []
    for name, kind in case.task["fields"].items():
        value = answer[name]
        if not occurs_in(case.task["text"], kind, value):
            remark = (
                f"{name} has no value" if value is None else f"{name}: {value} is not in the text"
            )
            (flags if kind == "text" else faults).append(remark)
        elif kind == "money" and value <= 0:
            faults.append(f"{name}: {value} is not positive")
        elif kind == "tax_id" and not has_right_check_digits(value):
            flags.append(f"{name}: {value} has wrong check digits in the document itself")
    return Verdict(not faults, "; ".join(faults) or "the values are in the text", answer, flags)


CHECK = Check(("extract",), run)
