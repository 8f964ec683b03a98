"""One request on its way through a model: its tokens, its text so far, and its cost."""

from itertools import accumulate

from bureau.engine.chat import Prompt
from bureau.engine.request import Request
from bureau.engine.vocabulary import Vocabulary
from bureau.files.records import Record

# Text that a stop string cut in the middle of a token is read again, in at most this many.
_REREAD_TOKENS = 16


class Sequence:
    def __init__(self, key: str, request: Request, prompt: Prompt, vocabulary: Vocabulary) -> None:
        self.key = key
        self.request = request
        self.prompt = vocabulary.encode_prompt(prompt)
        self.written: list[int] = []
        self.finish = "" if request.max_tokens else "scored"
        self.logprobs: dict[str, float] = {}
        self.written_logprob = 0.0  # As the model sees it, with no grammar and no temperature.
        self.read_tokens = 0
        self.seconds = 0.0
        self._vocabulary = vocabulary
        self._pieces: list[bytes] = []
        self._text = b""

    def needed_tokens(self) -> int:
        request, vocabulary = self.request, self._vocabulary
        needed = len(self.prompt) + request.max_tokens
        if request.options:
            needed += len(vocabulary.encode_continuation(request.closure)) + _REREAD_TOKENS
            needed += max(len(each) for o in request.options for each in vocabulary.spellings(o))
        return needed

    def append(self, token: int) -> None:
        self.written.append(token)
        if self._vocabulary.ends_reply(token):
            self.finish = "end"
            return
        self._pieces.append(self._vocabulary.piece(token))
        self._text += self._pieces[-1]
        stops = [at for stop in self.request.stop if (at := self._text.find(stop.encode())) >= 0]
        if stops:
            self._text, self.finish = self._text[: min(stops)], "stop"
        elif len(self.written) == self.request.max_tokens:
            self.finish = "length"

    def closing(self) -> tuple[int, list[int]]:
        """Where in the stream the written text can be resumed, and the tokens to read there."""
        text = self._text.decode(errors="ignore").rstrip().encode()
        # The last token was chosen but never read, and a split character must stay together.
        ends = accumulate(map(len, self._pieces[: len(self.written) - 1]), initial=0)
        kept, end = max(
            (count, end)
            for count, end in enumerate(ends)
            if end == 0
            or (end < len(text) and text[:end] == self._text[:end] and text[end] >> 6 != 2)
        )
        rest = text[end:].decode() + self.request.closure
        return len(self.prompt) + kept, self._vocabulary.encode_continuation(rest)

    def reply(self) -> Record:
        return {
            "text": self._text.decode(errors="replace"),
            "finish": self.finish,
            "logprobs": self.logprobs,
            "written_logprob": round(self.written_logprob, 6),
            "prompt_tokens": len(self.prompt),
            "read_tokens": self.read_tokens,
            "written_tokens": len(self.written),
            "seconds": round(self.seconds, 4),
        }
