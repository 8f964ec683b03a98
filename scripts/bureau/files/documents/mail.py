"""A mail's subject and message, without the earlier messages that it quotes."""

import re
from email import policy
from email.parser import BytesParser
from pathlib import Path

from bureau.files.documents import html
from bureau.files.documents.document import Document
from bureau.files.errors import BureauError
from bureau.files.text import with_unix_lines

_WROTE = r"wrote|schrieb|a écrit|schreef|escribió|escreveu|ha scritto"
# As in "On 3 May, Ana wrote:", which a mail program may wrap once.
_ATTRIBUTION = re.compile(
    rf"(?m)^(?:On|Am|Le|Op|El|Em|Il) (?=.*[0-9@]).{{0,200}}?\n?.{{0,100}}\b(?:{_WROTE})\b"
    r".{0,100}\n?.{0,60}:[ \t\r]*$"
)
_OUTLOOK = re.compile(
    r"(?im)^(?:-{2,} ?(?:original message|ursprüngliche nachricht|message d.origine"
    r"|oorspronkelijk bericht|mensaje original|mensagem original) ?-{2,}"
    r"|(?:_{10,}\s+)?\*?(?:from|von|de|van|da) ?:.+\n"
    r"\*?(?:sent|gesendet|envoyé|verzonden|enviad[oa](?: el| em)?|inviato) ?:)"
)
_QUOTED = re.compile(r"(?m)^>.*\n?")
_FORWARD = re.compile(
    r"(?im)^(?:(?:subject|betreff|objet|onderwerp) ?: *)?(?:fwd?|wg|tr|enc|rv) ?:"
)


def without_history(text: str) -> str:
    """Return a reply without the messages that it quotes. A forwarded message is kept whole."""
    if ":" not in text or "\n" not in text:
        return text
    message = text
    if found := _ATTRIBUTION.search(text):
        rest = text[found.end() :]
        # A writer may answer below the quoted lines, or between them.
        message = text[: found.start()] + (_QUOTED.sub("", rest) if _QUOTED.search(rest) else "")
    if (found := _OUTLOOK.search(message)) and not _FORWARD.search(text):
        message = message[: found.start()]
    return message.strip() if message != text and message.strip() else text


def read(path: Path) -> Document:
    try:
        # The parser recognises empty and continued lines only if their line endings are plain.
        content = re.sub(rb"(?<![ \t])[ \t]*(?:\r\n?|\n)", b"\n", path.read_bytes())
        mail = BytesParser(policy=policy.default).parsebytes(content)
        body = mail.get_body(("plain", "html"))
        text = with_unix_lines(body.get_content()) if body else ""
        subject = " ".join(str(mail.get("subject", "")).split())
        names = [name for part in mail.iter_attachments() if (name := part.get_filename())]
    except OSError:
        raise
    except Exception:  # A damaged header or an unknown character set can fail in many ways.
        raise BureauError("the mail is damaged, or its character set is not known") from None
    if body and body.get_content_subtype() == "html":
        text = html.text_of(text)
    if not _FORWARD.match(subject):
        text = without_history(text)
    whole = "\n\n".join(filter(None, (subject, text.strip()))).encode(errors="replace").decode()
    document = Document(whole)
    if names:
        listed = ", ".join(names).encode(errors="replace").decode()
        document.doubt = f"its attachments were not read ({listed}); save them in the folder"
    return document
