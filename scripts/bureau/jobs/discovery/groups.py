"""Grouping the sampled texts by their embeddings, and naming each group by its keywords."""

from dataclasses import dataclass, field, replace

import numpy as np

from bureau.files.errors import BureauError
from bureau.jobs.discovery import clustering
from bureau.jobs.discovery.keywords import Keywords
from bureau.jobs.discovery.sampling import Sampled, is_non_answer, plain, rows_of
from bureau.jobs.language import is_english
from bureau.models.learners import Array

EXAMPLES = 5
_NAME_WORDS = 3
# Non-answers need this many rows, and this share of the rows, to get a label of their own.
_LEAST_NON_ANSWERS, _LEAST_NON_ANSWER_SHARE = 3, 0.005
_NEAR = 0.8  # Two examples with a higher cosine are near-duplicates.
_MOST_NON_ANSWER_WORDS, _LIKE_A_NON_ANSWER = 4, 0.85


@dataclass(frozen=True)
class Group:
    name: str
    description: str
    rows: int  # Its rows in the whole file, estimated from the sample.
    keywords: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)  # The sampled texts, the typical ones first.
    is_non_answer: bool = False

    @property
    def examples(self) -> list[str]:
        return self.members[:EXAMPLES]


def with_distinct_names(groups: list[Group]) -> list[Group]:
    """Return the groups, with a keyword or a number added to any name that is taken."""
    taken, found = set[str](), []
    for group in groups:
        extras = [x for x in group.keywords if x not in group.name.casefold()]
        numbers = map(str, range(2, len(groups) + 2))
        names = (group.name, *(f"{group.name} ({each})" for each in (*extras, *numbers)))
        taken.add((name := next(x for x in names if x.casefold() not in taken)).casefold())
        found.append(replace(group, name=name))
    return found


class Grouper:
    def __init__(self, texts: list[Sampled], vectors: Array) -> None:
        self._texts, self._vectors, self._centred = texts, vectors, clustering.centred(vectors)
        self._keywords = Keywords(each["text"] for each in texts)
        self._places = {each["text"]: place for place, each in enumerate(texts)}

    def places_of(self, members: list[str]) -> list[int]:
        return [self._places[each] for each in members if each in self._places]

    def centre_of(self, group: Group) -> Array:
        return clustering.unit(self._centred[self.places_of(group.members)].mean(0))

    def group(self, places: list[int]) -> Group:
        ranked, first = clustering.typical_first(self._centred, places), list[int]()
        for place in ranked:
            if len(first) < EXAMPLES and not any(
                self._vectors[first] @ self._vectors[place] > _NEAR
            ):
                first.append(place)
        members = [self._texts[place]["text"] for place in dict.fromkeys([*first, *ranked])]
        keywords = self._keywords.of(members)
        name = " ".join(keywords[:_NAME_WORDS]) or plain(members[0])[:30] or "group"
        rows = rows_of([self._texts[place] for place in places])
        return Group(name, ", ".join(keywords), rows, keywords, members)

    def _non_answers(self) -> list[int]:
        """Return the positions of the listed non-answers, and of short texts much like them."""
        listed = [n for n, each in enumerate(self._texts) if is_non_answer(each["text"])]
        likeness = np.max(self._vectors @ self._vectors[listed].T, axis=1, initial=0)
        is_short = [len(each["text"].split()) <= _MOST_NON_ANSWER_WORDS for each in self._texts]
        return sorted(
            {*listed, *np.flatnonzero((likeness >= _LIKE_A_NON_ANSWER) & is_short).tolist()}
        )

    def _non_answer_group(self, places: list[int]) -> Group:
        texts = sorted((self._texts[each] for each in places), key=lambda each: -rows_of([each]))
        members = [each["text"] for each in texts]
        worded = [" ".join(each.replace(";", " ").split()) for each in members if plain(each)]
        name = "no answer"
        if worded and not is_english(each["text"] for each in self._texts):
            name = max(worded[:EXAMPLES], key=len)
        return Group(name, ", ".join(worded[:EXAMPLES]), rows_of(texts), [], members, True)

    def clusters(self, places: list[int], count: int, seed: int = 0) -> list[Group]:
        """Return `count` groups of these texts, largest first. If it is 0, choose the number."""
        vectors = self._vectors[places]
        found = clustering.cluster(
            vectors, count or clustering.suggested_count(vectors, seed), seed
        )
        groups = (self.group([places[each] for each in its]) for its in found)
        return sorted(groups, key=lambda each: -each.rows)

    def all_groups(self, count: int, seed: int) -> list[Group]:
        empty, extra = self._non_answers(), []
        least = max(_LEAST_NON_ANSWERS, _LEAST_NON_ANSWER_SHARE * rows_of(self._texts))
        if rows_of([self._texts[each] for each in empty]) >= least:
            extra.append(self._non_answer_group(empty))
        places = sorted({*range(len(self._texts))} - {*empty})
        if len(places) < max(2, count - len(extra)):
            cause = f"only {len(places):,} different texts say anything"
            raise BureauError(f"{cause}, which is too few for {count or 2} labels")
        return with_distinct_names(
            self.clusters(places, count and count - len(extra), seed) + extra
        )
