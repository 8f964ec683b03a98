"""A served model's thinking: whether the config asks for it, and where it is in a reply."""

import re

from bureau.files.records import Record

# Qwen's and SmolLM3's templates read the first, and Granite's and DeepSeek's the second.
SWITCHES = ("enable_thinking", "thinking")
EFFORT = "reasoning_effort"
_NAME = "(?:seed:)?think(?:ing)?"
OPENING = re.compile(rf"<{_NAME}>|\[THINK\]|<\|channel\|?>")
CLOSING = re.compile(rf"</{_NAME}>|\[/THINK\]|<channel\|>|<\|channel\|>final<\|message\|>")


def is_wanted(options: Record) -> bool:
    given = [options[name] for name in SWITCHES if name in options]
    return any(given) if given else options.get(EFFORT, "none") != "none"


def split_thought(content: str) -> tuple[str, str]:
    """Split a reply into its thinking and its answer.

    Either tag may be missing: a template can open the thinking, and a token limit can cut it off.
    """
    *thoughts, answer = CLOSING.split(content)
    if OPENING.search(answer):
        return content, ""
    return OPENING.sub("", "".join(thoughts)).strip(), answer.lstrip("\n") if thoughts else answer
