"""The package's top folders import in one direction."""

import ast
import re

from bureau.files.shipped import PACKAGE, ROOT

ORDER = ["cli", "workflow", "report", "studies", "jobs", "cascade", "models", "files"]


def imported_folders(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for parts in (f"{start}{each.name}".split(".") for each in node.names):
                yield from parts[1:2] if parts[0] == "bureau" and parts[1] != "migrations" else []


def test_each_folder_imports_only_from_those_after_it():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == {*ORDER}
    upward = [
        f"{path.relative_to(PACKAGE)} imports {folder}"
        for rank, own in enumerate(ORDER)
        for path in (PACKAGE / own).rglob("*.py")
        for folder in imported_folders(path)
        if folder not in ORDER[rank:]
    ]
    assert not upward


def test_one_file_alone_looks_into_snakemakes_workflow():
    paths = [ROOT / "Snakefile", *ROOT.glob("rules/*.smk"), *PACKAGE.glob("workflow/**/*.py")]
    looking = re.compile(r"(?<!bureau\.)(?<!\w)_?workflow\.(?!current_basedir)\w")
    assert [p.name for p in paths if looking.search(p.read_text(encoding="utf-8"))] == ["host.py"]
