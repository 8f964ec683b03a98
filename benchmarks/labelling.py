"""Benchmarks of classifying and filtering, on files with the columns `text` and `label`."""

import shutil
from pathlib import Path

from benchmarks.drawing import partly_labelled, spliced
from benchmarks.harness import (
    FOLDER,
    accuracy,
    empty_cache,
    micro_f1,
    run,
    scores,
    shuffled_rows,
)
from benchmarks.peers.as_a_peer import tf_idf
from bureau.cascade.kinds.label_sets import joined, parted
from bureau.cascade.kinds.label_words import spoken
from bureau.files.folders import cache_folder
from bureau.files.records import Record, stream_records
from bureau.models.card import make_card
from bureau.models.engines import Settings
from bureau.models.replies import reply_to
from bureau.models.request import Request
from bureau.studies.statistics import share
from bureau.workflow.settings import load_settings


def _tf_idf(rows: list[Record], shown: list[Record]) -> Record:
    """Return the accuracy of a word and character TF-IDF baseline trained on the job's labels."""
    known = [row for row in shown if row["label"]]
    texts, labels = ([row[column] for row in known] for column in ("text", "label"))
    others = [row for row, its in zip(rows, shown, strict=True) if not its["label"]]
    guesses = tf_idf("", texts, labels, [row["text"] for row in others])
    return accuracy([guess == row["label"] for guess, row in zip(guesses, others, strict=True)])


def classify(
    file: Path, labels: int = 1000, target: float = 0.95, model: str = "default", seed: int = 0
) -> Record:
    """Compare a job with TF-IDF on the same labelled rows. A target of 0 means no target."""
    rows = shuffled_rows(file, ["text", "label"], seed)
    shown = partly_labelled(rows, labels, seed)
    flags = ["--gold", "label", "--model", model, *["--target", str(target)] * bool(target)]
    answers, cost = run(f"{file.stem}-{labels}-{target}-{seed}", "classify", shown, *flags)
    marks = [answer["answer"] == row["label"] for answer, row in zip(answers, rows, strict=True)]
    return {"bureau": scores(answers, marks) | cost, "tf_idf": _tf_idf(rows, shown)}


def multi(
    file: Path,
    labels: int = 1000,
    target: float = 0.9,
    model: str = "none",
    rows: int = 0,
    descriptions: str = "",
    seed: int = 0,
) -> Record:
    """Score multi-label answers. `descriptions` is a file with `label` and `description`."""
    everything = shuffled_rows(file, ["text", "label"], seed)
    everything = [row | {"label": joined(parted(row["label"]))} for row in everything]
    named = shuffled_rows(Path(descriptions), ["label", "description"], 0) if descriptions else []
    flags = ["--multi", "--model", model, *["--target", str(target)] * bool(target)]
    flags += ["--label={label}:{description}".format(**each) for each in named]
    # The first rows are the labelled ones, so that seed 0 scores no row used to choose the design.
    chosen = everything[: labels + rows] if rows else everything
    shown = [row | {"label": row["label"] * (n < labels)} for n, row in enumerate(chosen)]
    flags += ["--gold", "label"] * bool(labels)
    answers, cost = run(f"{file.stem}-{labels}-{target}-{seed}", "classify", shown, *flags)
    pairs = [(answer["answer"], row["label"]) for answer, row in zip(answers, chosen, strict=True)]
    marks = [answer == gold for answer, gold in pairs]
    sets = [({*parted(answer)}, {*parted(gold)}) for answer, gold in pairs[labels:]]
    halves = {
        f"micro_f1_{each}": micro_f1(sets[n:][: len(sets) // 2])
        for each, n in (("dev", 0), ("test", len(sets) // 2))
    }
    return {"micro_f1": micro_f1(sets)} | ({} if labels else halves) | scores(answers, marks) | cost


def plain_requests(rows: list[Record], labels: list[str], question: str = "") -> list[Request]:
    """Return one request per row, with the reply restricted to the labels' names."""
    words = list(map(spoken, labels))
    opening = f"{question or 'Which label fits the text best?'}\nLabels: {', '.join(words)}"
    return [
        Request(
            [{"role": "user", "content": f"{opening}\n\nText: {row['text']}"}],
            prefill="Label:",
            max_tokens=24,
            candidates=[f" {word}" for word in words],
        )
        for row in rows
    ]


def alone(
    file: Path, rows: int = 300, question: str = "", model: str = "smollm2-1.7b", seed: int = 0
) -> Record:
    """Compare the language model alone with Bureau's job, with no labelled rows."""
    everything = shuffled_rows(file, ["text", "label"], seed)
    labels, chosen = sorted({row["label"] for row in everything}), everything[:rows]
    requests = plain_requests(chosen, labels, question)
    settings = load_settings({}, [])
    card = make_card(model, settings["models"][model])
    engine = Settings(**settings["engine"])
    replies = reply_to(requests, card, engine, cache_folder())
    plain = [r["text"].strip() == spoken(c["label"]) for r, c in zip(replies, chosen, strict=True)]
    flags = ["--labels", ",".join(labels), "--model", model, "--question", question]
    texts = [{"text": row["text"]} for row in chosen]
    answers, cost = run(f"{file.stem}-unlabelled", "classify", texts, *flags)
    marks = [answer["answer"] == row["label"] for answer, row in zip(answers, chosen, strict=True)]
    return {"model_alone": accuracy(plain), "bureau": scores(answers, marks) | cost}


def complaints(file: Path, rows: int = 100, model: str = "default", seed: int = 0) -> Record:
    """Score two conditions on CFPB complaints by the product and issue that were filed."""
    everything = shuffled_rows(file, ["text", "product", "issue"], seed)

    def matches(row: Record) -> bool:
        return bool(row["product"] == "Debt collection" and "not owed" in row["issue"])

    chosen = everything[:rows]
    where = ["is about debt collection", "says that the debt is not owed"]
    flags = ["--model", model, *(word for each in where for word in ("--where", each))]
    answers, cost = run("complaints", "filter", [{"text": row["text"]} for row in chosen], *flags)
    pairs = [(a["answer"] == "yes", matches(row)) for a, row in zip(answers, chosen, strict=True)]
    found = sum(said and true for said, true in pairs)
    return {
        **scores(answers, [said == true for said, true in pairs]),
        "matching": sum(true for _, true in pairs),
        "recall": share(found, sum(true for _, true in pairs)),
        "precision": share(found, sum(said for said, _ in pairs)),
        **cost,
    }


def _learned_cost(rows: list[Record]) -> tuple[list[Record], Record]:
    answers, cost = run("scale", "classify", rows, "--gold", "label", "--model", "none")
    results = FOLDER / "scale-answers.jsonl.bureau/results"
    replies = [results / "job_fit/replies.jsonl", *results.glob("job/*/*/*/replies.jsonl")]
    return answers, cost | {
        "embedded": sum(not each["cached"] for each in stream_records(*replies))
    }


def scale(
    file: Path, rows: int = 100_000, labels: int = 1000, added: int = 100, seed: int = 0
) -> Record:
    """Time the learned tier on spliced texts with an empty cache, and after rows are added."""
    many = spliced(shuffled_rows(file, ["text", "label"], seed), rows + added, seed)
    shown = partly_labelled(many[:rows], labels, seed)
    shutil.rmtree(FOLDER / "scale-answers.jsonl.bureau", ignore_errors=True)
    with empty_cache():
        answers, cost = _learned_cost(shown)
        marks = [a["answer"] == row["label"] for a, row in zip(answers, many, strict=False)]
        found = {f"{rows} rows": scores(answers, marks) | cost}
        if added:
            longer = shown + [row | {"label": ""} for row in many[rows:]]
            found[f"{rows + added} rows"] = _learned_cost(longer)[1]
    return found
