"""The chats on which a converted model is compared with the original, and their tokens."""

from pathlib import Path

from tokenizers import Tokenizer

from bureau.files.records import Record
from bureau.models.chat import ChatTemplate
from bureau.models.engines.llama.vocabulary import Vocabulary
from bureau.models.request import Request

# Tokenizers differ most on digits, runs of white space, accents and other scripts.
_TEXTS = (
    "Qual é o total? Serviços de 03/04/2026:  R$ 14.850,20 (CNPJ 12.345.678/0001-95).",
    "Fix it, it's WRONG:\n\ndef f(x):\n\tif x:  \n        return  1000 + x**2  # 杭州 🦜\n",
)
CHATS = [
    Request([{"role": "user", "content": _TEXTS[0]}], prefill="O total é R$"),
    Request([{"role": "system", "content": "Be brief."}, {"role": "user", "content": _TEXTS[1]}]),
]


def tokens_of_both(
    request: Request, vocabulary: Vocabulary, tokenizer: Path, source: Record
) -> tuple[list[int], list[int]]:
    """Return a request's tokens from Bureau's tokenizer and from the original one.

    As in transformers, only the chat template adds special tokens.
    """
    prompt = ChatTemplate(vocabulary.chat(), source.get("template_options", {})).render(request)
    reference = (
        Tokenizer.from_file(str(tokenizer))
        .compile()
        .encode("".join(prompt), add_special_tokens=False)
    )
    return vocabulary.encode_prompt(prompt), reference.ids
