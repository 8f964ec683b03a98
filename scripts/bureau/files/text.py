"""A user's text file, in whichever encoding it was saved."""

import codecs
import re
from collections import Counter
from pathlib import Path
from typing import ClassVar

import yaml

from bureau.files.errors import BureauError
from bureau.files.records import Record

MOST_MIB = 256
MOST_UNPACKED_MIB = 4 * MOST_MIB
UTF_8 = "utf-8"
# These are the encodings that spreadsheets save in. With rarer ones in the list, the detector would
# choose them for some short Western files.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1", "cp1250"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp850", "cp866", "cp874"),
    *("cp932", "cp949", "big5", "euc_jp", "gb18030", "koi8_r"),
)
# In Windows-1252: a euro, pound, yen, section or degree sign that is no part of a word.
_SIGNS = re.compile(rb"(?<![A-Za-z\x80-\xff])[\x80\xa3\xa5\xa7\xb0](?![a-z\x80-\xff])")
_BAD_BYTE = re.compile("[\udc80-\udcff]")


def require_size_limit(path: Path) -> None:
    if path.stat().st_size > MOST_MIB << 20:
        raise BureauError(f"{path}: larger than the limit of {MOST_MIB} MiB; split it")


def require_unpacked_limit(path: Path, size: int) -> None:
    if size > MOST_UNPACKED_MIB << 20:
        raise BureauError(
            f"{path}: unpacks to more than the limit of {MOST_UNPACKED_MIB} MiB; split it"
        )


def without_repeats(pairs: list[tuple[str, object]]) -> Record:
    """Build a JSON object, refusing a duplicate key, which `json` would silently overwrite."""
    if len(joined := dict(pairs)) < len(pairs):
        key = next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        raise BureauError(f"duplicate key: '{key}'")
    return joined


def read_text(path: Path) -> str:
    return with_unix_lines(decode(path)[0])


def with_unix_lines(text: str) -> str:
    return re.sub("\r{0,2}\n|\r", "\n", text)


def require_encoding(name: str) -> None:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise BureauError(
            f"the encoding '{name}' is not known; give one such as utf-8, windows-1252 or shift-jis"
        ) from None


def _evident_encoding(data: bytes) -> str:
    """Recognise damaged UTF-8 and currency signs in Windows-1252, which mislead the detector."""
    text = data.decode(errors="surrogateescape")
    if b"\0" in data or not (bad := len(_BAD_BYTE.findall(text))):
        return ""
    lines = [bool(_BAD_BYTE.search(line)) for line in text.split("\n") if not line.isascii()]
    # It is damaged UTF-8. In another encoding, few bytes and no whole line are UTF-8 by chance.
    if 2 * sum(lines) <= len(lines) or 4 * bad < len(text) - len(text.encode("ascii", "ignore")):
        return UTF_8
    return "windows-1252" if _SIGNS.sub(b"", data).isascii() else ""


def decode(path: Path, encoding: str = "") -> tuple[str, str]:
    """Return a file's text, with its line endings unchanged, and the name of its encoding."""
    from chardet import detect  # Imported here, because most jobs read no user's file.

    try:
        require_size_limit(path)
        data = path.read_bytes()
    except OSError as error:
        raise BureauError(f"{path}: {error.strerror}") from None
    options: Record = {"include_encodings": _ENCODINGS, "prefer_superset": True}
    encoding = encoding or _evident_encoding(data)
    # chardet gives None for data that looks binary, such as a short text with a control character.
    name = encoding or detect(data, max_bytes=len(data) + 1, **options)["encoding"] or UTF_8
    try:
        text = data.decode(name)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise BureauError(f"{path}, line {line}: not valid {name} text; save it as UTF-8") from None
    is_ascii = not encoding and text.isascii() and len(text) == len(data)
    return text, UTF_8 if is_ascii else name


def is_utf_8(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith(UTF_8)


def encoding_notes(encoding: str) -> list[str]:
    advice = "If letters look wrong, name another with --encoding."
    return [] if is_utf_8(encoding) else [f"The encoding was read as {encoding}. {advice}"]


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[object, object]:
        """Build a mapping, refusing a duplicate key, which PyYAML would silently overwrite."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"duplicate key: '{key.value}'", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return dict(super().construct_mapping(node, deep).items())


class _TextLoader(_Loader):
    yaml_implicit_resolvers: ClassVar = {}  # type: ignore[misc]


def read_yaml(path: Path, as_texts: bool = False) -> object:
    """Read a YAML file. With `as_texts`, every value stays a string."""
    try:
        return yaml.load(read_text(path), _TextLoader if as_texts else _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BureauError(f"{path}, line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise BureauError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
