"""The state of one request inside a model: its tokens, its text so far, and its cost."""

from itertools import accumulate

from bureau.models.engines.llama.function_end import function_end
from bureau.models.engines.llama.scoring import Scoring
from bureau.models.engines.llama.vocabulary import Vocabulary
from bureau.models.request import Prompt, Reply, Request

# Text that a stop string cut in the middle of a token is read again, in at most this many.
_REREAD_TOKENS = 16
_NOTHING_TO_SCORE = Scoring({}, 0)


class Sequence:
    def __init__(self, key: str, request: Request, prompt: Prompt, vocabulary: Vocabulary) -> None:
        self.key = key
        self.request = request
        self.prompt = vocabulary.encode_prompt(prompt)
        self.written: list[int] = []
        self.finish = "" if request.max_tokens else "scored"
        self.scoring = _NOTHING_TO_SCORE
        self.written_logprob = 0.0  # As the model sees it, with no grammar and no temperature.
        self.read_tokens = 0
        self.seconds = 0.0
        self._vocabulary = vocabulary
        self._pieces: list[bytes] = []
        self._text = b""
        self._openings = vocabulary.openings(tuple(request.options))
        # The most that an option and the text before it add to the prompt and the reply.
        self.scoring_tokens = max(
            (len(o) for its in self._openings.values() for o in its), default=0
        )
        if request.options and request.max_tokens:
            closure = vocabulary.encode_continuation(request.closure)
            self.scoring_tokens += len(closure) + _REREAD_TOKENS
        self.needed_tokens = len(self.prompt) + request.max_tokens + self.scoring_tokens

    def rank(self) -> tuple[int, list[int]]:
        """Return a sort key that starts the longest replies first, to keep later passes full."""
        return -self.request.max_tokens, self.prompt

    def tokens_left(self) -> int:
        return self.request.max_tokens - len(self.written)

    def start_scoring(self, position: int) -> list[list[int]]:
        """Begin scoring options at `position`, and return the token runs to read."""
        self.scoring = Scoring(self._openings, position)
        return self.scoring.stems()

    def append(self, token: int, logprob: float) -> None:
        self.written.append(token)
        self.written_logprob += logprob
        if self._vocabulary.ends_reply(token):
            self.finish = "end"
            return
        self._pieces.append(self._vocabulary.piece(token))
        self._text += self._pieces[-1]
        stops = [at for stop in self.request.stop if (at := self._text.find(stop.encode())) >= 0]
        if function := self.request.function:
            end = function_end(self._text, function, len(self._text) - len(self._pieces[-1]))
            stops += [end] if end else []
        if stops:
            self._text, self.finish = self._text[: min(stops)], "stop"
        elif len(self.written) == self.request.max_tokens:
            self.finish = "length"

    def closing(self) -> list[int]:
        """Return the tokens that precede an option: the prompt, the reply and the closure."""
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
        return self.prompt + self.written[:kept] + self._vocabulary.encode_continuation(rest)

    def reply(self) -> Reply:
        return {
            "text": self._text.decode(errors="replace"),
            "finish": self.finish,
            "logprobs": self.scoring.result(),
            "written_logprob": round(self.written_logprob, 6),
            "prompt_tokens": len(self.prompt),
            "read_tokens": self.read_tokens,
            "written_tokens": len(self.written),
            "seconds": round(self.seconds, 4),
        }
