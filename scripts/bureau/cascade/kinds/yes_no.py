"""Reading the probability of yes from a model's logits."""

from math import tanh

from bureau.models.request import Reply

YES_OR_NO = ["Yes", "No"]
YES, NO = "yes", "no"  # As labels, and in users' files.


def lead_of_yes(reply: Reply) -> float:
    yes, no = (reply["logprobs"][option] for option in YES_OR_NO)
    return yes - no


def probability_of_lead(lead: float) -> float:
    return round((1 + tanh(lead / 2)) / 2, 6)


def probability_of_yes(reply: Reply) -> float:
    return probability_of_lead(lead_of_yes(reply))
