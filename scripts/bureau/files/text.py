"""A user's text file, in whichever encoding it was saved."""

import codecs
import re
from collections import Counter
from pathlib import Path

import yaml

from bureau.errors import BureauError
from bureau.files.records import Record

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UTF8_LETTER = re.compile(rb"\xc3[\x80-\xbf]")
MOST_MIB = 256


def require_size_limit(path: Path) -> None:
    if path.stat().st_size > MOST_MIB << 20:
        raise BureauError(f"{path}: larger than the limit of {MOST_MIB} MiB; split it")


def without_repeats(pairs: list[tuple[str, object]]) -> Record:
    """Plain JSON keeps the last of two equal keys, and says nothing."""
    if len(joined := dict(pairs)) < len(pairs):
        key = next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        raise BureauError(f"the key '{key}' stands twice")
    return joined


def read_text(path: Path) -> str:
    return re.sub("\r{0,2}\n|\r", "\n", read_exact_text(path))


def read_exact_text(path: Path) -> str:
    """With its line endings as they are."""
    try:
        require_size_limit(path)
        data = path.read_bytes()
    except OSError as error:
        raise BureauError(f"{path}: {error.strerror}") from None
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        # Reading a damaged UTF-8 file as Windows-1252 would garble every accent in it.
        text = data.decode("cp1252", errors="replace")
        if encoding or _UTF8_LETTER.search(data) or "\ufffd" in text:
            line = data.count(b"\n", 0, error.start) + 1
            raise BureauError(f"{path}, line {line}: not valid text; save it as UTF-8") from None
    return text


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[object, object]:
        """Plain YAML keeps the last of two equal keys, and says nothing."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key '{key.value}' stands twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return dict(super().construct_mapping(node, deep).items())


def read_yaml(path: Path) -> object:
    try:
        return yaml.load(read_text(path), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BureauError(f"{path}, line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise BureauError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
