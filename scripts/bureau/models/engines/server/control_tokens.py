"""Escaping that keeps a server from reading a user's text as control tokens."""

import re

# A server reads a control token wherever it is spelt out, and its vocabulary is not known here.
# So an invisible space is inserted into anything that looks like one from a common model family.
SPACER = "\u200b"
_CONTROL = re.compile(
    r"<(?=[|\uff5c]\S+?>|\w+[|\uff5c]>|/?(?:s|[be]os|pad|unk|think|tool_\w+|(?:start|end)_of_\w+)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_\w+|AVAILABLE_TOOLS)\])"
)


def as_text(text: str) -> str:
    return _CONTROL.sub(rf"\g<0>{SPACER}", text)
