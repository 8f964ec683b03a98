"""Asking a language model to name each group, and whether two similar groups mean the same."""

import re
from dataclasses import replace
from statistics import fmean

import numpy as np

from bureau.cascade.kinds.base import Question
from bureau.cascade.kinds.weighing import probabilities
from bureau.cascade.prompts import build_request
from bureau.files.records import Record
from bureau.jobs.discovery.groups import Group, Grouper, with_distinct_names
from bureau.jobs.discovery.sampling import plain
from bureau.jobs.language import language_of
from bureau.models.request import Reply, Request

NAME_VARIABLES = ("question", "language", "keywords", "examples")
PAIR_VARIABLES = ("first", "second")
_SAME, _DIFFERENT = "Same", "Different"
_EXAMPLE_CHARACTERS, _KEYWORDS = 120, 6
_MOST_NAME_WORDS, _MOST_NAME_CHARACTERS = 7, 60
_NEAR = 0.5  # The model is asked about two groups if their centres have at least this cosine.
_SURE = 0.9
_TEXTS_FOR_LANGUAGE = 20  # The texts of each group that are read to detect the language.


def _line(text: str) -> str:
    return " ".join(text.split())[:_EXAMPLE_CHARACTERS]


def _request(prompt: Record, question: Question, identifier: str, part: str) -> Request:
    return replace(build_request({"prompt": prompt}, question, {}), id=identifier, part=part)


def name_requests(prompt: Record, groups: list[Group], question: str) -> list[Request]:
    texts = [text for group in groups for text in group.members[:_TEXTS_FOR_LANGUAGE]]
    shared = {"question": question, "language": language_of(texts)}
    return [
        _request(prompt, Question(variables | shared), str(number), "name")
        for number, group in enumerate(groups)
        for variables in [
            {"keywords": group.keywords[:_KEYWORDS], "examples": list(map(_line, group.examples))}
        ]
        if not group.is_non_answer
    ]


def _named(group: Group, reply: Reply) -> Group:
    """Return the group with the name from the reply, or unchanged if that name is unusable."""
    first, _, rest = reply.get("text", "").strip().partition("\n")[0].partition(":")
    # A semicolon would split the name in a cell of several labels.
    name = " ".join(re.sub(r'[;|*"`#_]', " ", first).split()).strip(" .:")
    is_name = plain(name) and len(name.split()) <= _MOST_NAME_WORDS and name.isprintable()
    if not is_name or len(name) > _MOST_NAME_CHARACTERS:
        return group
    if reply.get("finish") == "length":  # Drop the unfinished clause of a truncated reply.
        rest = rest.rpartition(",")[0]
    description = " ".join(rest.split()).strip('*" ')
    return replace(group, name=name, description=description or group.description)


def named(groups: list[Group], replies: list[Reply]) -> list[Group]:
    by_number = {int(each["id"]): each for each in replies}
    return [_named(group, by_number.get(number, {})) for number, group in enumerate(groups)]


def pair_requests(prompt: Record, groups: list[Group], grouper: Grouper) -> list[Request]:
    """Return requests, in both orders, about each pair of mutually nearest groups."""
    centres = np.array([grouper.centre_of(each) * (not each.is_non_answer) for each in groups])
    likeness = centres @ centres.T - 2 * np.eye(len(groups))
    nearest = likeness.argmax(1).tolist()
    return [
        _request(
            prompt,
            Question(
                {"first": vars(groups[one]), "second": vars(groups[other])}, [_SAME, _DIFFERENT]
            ),
            f"{min(one, other)} {max(one, other)}",
            f"{one} first",
        )
        for one, other in enumerate(nearest)
        if nearest[other] == one and likeness[one, other] >= _NEAR
    ]


def merged(groups: list[Group], replies: list[Reply], grouper: Grouper) -> list[Group]:
    """Return the groups, merging each pair that the model finds to mean the same."""
    chances: dict[str, list[float]] = {}
    for reply in replies:
        logits = [reply.get("logprobs", {}).get(each, 0) for each in (_SAME, _DIFFERENT)]
        chances.setdefault(reply["id"], []).append(probabilities(logits)[0])
    keys = list(range(len(groups)))
    for pair, its in chances.items():
        kept, other = map(int, pair.split())
        # A name may be too general for its group, so equal names do not prove a match.
        has_one_name = plain(groups[kept].name) == plain(groups[other].name)
        keys[other] = kept if fmean(its) >= (0.5 if has_one_name else _SURE) else other
    found = []
    for key in dict.fromkeys(keys):
        first, *others = its_groups = [g for g, k in zip(groups, keys, strict=True) if k == key]
        found.append(joined(first, its_groups, grouper) if others else first)
    # At least two groups must remain, because a job needs two labels.
    return with_distinct_names(found if len(found) > 1 else groups)


def joined(named_as: Group, groups: list[Group], grouper: Grouper) -> Group:
    whole = grouper.group(grouper.places_of([text for each in groups for text in each.members]))
    return replace(whole, name=named_as.name, description=named_as.description)
