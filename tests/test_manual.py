"""The manual's generated pages, and the README's links and first example."""

import re
import runpy

import pytest

from bureau.files.schemas import schema
from bureau.files.shipped import ROOT

PAGES = runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"]


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_up_to_date_and_explains_every_entry(name):
    page = PAGES[name]()
    assert (ROOT / "docs" / name).read_text(encoding="utf-8") == page, "run `make docs`"
    assert not re.findall(r"^.*\|  \|$", page, re.MULTILINE)


def test_every_key_of_a_job_and_a_discovery_is_in_the_manual():
    manual = "".join(each.read_text(encoding="utf-8") for each in ROOT.glob("docs/*.md"))
    for section in "job", "discover":
        keys = schema("config")["properties"][section]["properties"]
        assert not [key for key in keys if not re.search(rf"[` ]{key}[`:]", manual)]


@pytest.mark.parametrize(
    "name", ["README.md", "CHANGELOG.md", "config/README.md", "data/README.md"]
)
def test_no_link_outside_the_site_is_broken(name):
    """`make docs` checks those inside it."""
    source = ROOT / name
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", source.read_text("utf-8")):
        target = source.parent / path if path else source
        assert target.exists(), path
        headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
        slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
        assert not anchor or anchor in slugs, f"{path}#{anchor}"
