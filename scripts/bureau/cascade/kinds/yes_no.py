"""A yes or no, read from the logits."""

from math import tanh

from bureau.models.request import Reply

YES_OR_NO = ["Yes", "No"]
YES, NO = "yes", "no"  # As labels, and in users' files.


def lead_of_yes(reply: Reply) -> float:
    yes, no = (reply["logprobs"][option] for option in YES_OR_NO)
    return yes - no


def probability_of_yes(reply: Reply) -> float:
    return round((1 + tanh(lead_of_yes(reply) / 2)) / 2, 6)
