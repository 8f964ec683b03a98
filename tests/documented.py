"""The figures of Table 3 that the docs quote."""

import re

from bureau.files.shipped import ROOT


def figures_in(page, heading):
    """Return the leading numbers of the cells of the first table after a heading, by policy."""
    text = (ROOT / page).read_text(encoding="utf-8").partition(heading)[2]
    rows = re.search(r"\|---.*\n((?:\|.*\n)+)", text)[1].splitlines()
    cells = [row.strip("|").split("|") for row in rows]
    return {
        re.search(r"\w+", name)[0]: [[*map(int, re.findall(r"\d+", each))] for each in rest]
        for name, *rest in cells
    }


def assert_docs_agree_with(table):
    readme = figures_in("README.md", "### Table 3")
    assert len(readme) >= 3
    for policy, (correct, audited, *_) in readme.items():
        assert correct + audited == list(table.loc[policy, ["correct", "audited_correct"]]), policy
    page = figures_in("docs/results.md", "## Table 3")
    assert [*page] == [*table.index]
    columns = "correct audited_correct triage_correct extract_correct code_correct accepted"
    for policy, (correct, audited, by_kind, accepted, *_) in page.items():
        ours = table.loc[policy, [*columns.split(), "accepted_correct"]]
        assert correct[:1] + audited + by_kind + accepted == list(ours), policy
