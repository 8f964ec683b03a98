"""Keeps a server from reading a user's text as control tokens."""

import re

# A server reads a control token wherever it is spelt out, and its vocabulary is not known here.
# So an invisible space goes into all that has the form of one in the common families.
SPACER = "\u200b"
_CONTROL = re.compile(
    r"<(?=[|\uff5c]\S+?>|\w+[|\uff5c]>|/?(?:s|[be]os|pad|unk|think|tool_\w+|(?:start|end)_of_\w+)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_\w+|AVAILABLE_TOOLS)\])"
)


def as_text(text: str) -> str:
    return _CONTROL.sub(rf"\g<0>{SPACER}", text)
