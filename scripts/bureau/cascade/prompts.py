"""Building a request from a prompt file and a question."""

from functools import cache

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from bureau.cascade.kinds.base import Question
from bureau.files.errors import BureauError, suggest
from bureau.files.records import Record
from bureau.models.request import Request

_ENVIRONMENT = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
)
_TEMPLATED = ("system", "user", "prefill", "grammar", "by_letter")
_SEEDS_A_SAMPLE = 1_000_003  # Large enough not to collide with the seeds of repeated steps.


@cache
def _template(source: str) -> Template:
    return _ENVIRONMENT.from_string(source)


def _variables(prompt: Record, key: str) -> set[str]:
    try:
        return meta.find_undeclared_variables(_ENVIRONMENT.parse(prompt.get(key, "")))
    except TemplateSyntaxError as error:
        raise BureauError(f"line {error.lineno} of '{key}': {error.message}") from None


def variables_in(prompt: Record) -> set[str]:
    return {name for key in _TEMPLATED for name in _variables(prompt, key)}


def check_variables(prompt: Record, offered: tuple[str, ...]) -> None:
    for key in _TEMPLATED:
        for name in sorted(_variables(prompt, key) - {*offered, "notes"}):
            raise BureauError(
                f"'{key}' uses the unknown variable '{name}'; {suggest(name, offered)}"
            )


def build_request(method: Record, question: Question, notes: dict[str, str]) -> Request:
    """Render the prompt for a question. The task's text is never interpreted as a template."""
    if question.embed:
        return Request(
            [{"role": "user", "content": question.variables["text"].strip()}], embed=True
        )
    prompt = method["prompt"]
    if question.message:
        prompt = {"name": f"{prompt['name']}, {question.message}", "user": prompt[question.message]}

    def render(key: str) -> str:
        try:
            return _template(prompt.get(key, "")).render(question.variables, notes=notes)
        except Exception as error:  # A user's template can raise anything.
            raise BureauError(f"prompt {prompt['name']}, '{key}': {error}") from None

    messages = [
        {"role": role, "content": render(role).strip()}
        for role in ("system", "user")
        if role in prompt
    ]
    for example in prompt.get("examples", []):
        turns = [{"role": role, "content": example[role].strip()} for role in ("user", "assistant")]
        messages[-1:-1] = turns
    temperature = prompt.get("temperature", 0.0) if prompt.get("max_tokens") else 0.0
    return Request(
        messages=messages,
        prefill=render("prefill"),
        max_tokens=prompt.get("max_tokens", 0) * question.length,
        stop=prompt.get("stop", []),
        function=question.function,
        temperature=temperature,
        seed=prompt.get("seed", 0) + _SEEDS_A_SAMPLE * question.sample if temperature else 0,
        grammar=question.grammar or render("grammar").strip(),
        source=question.source,
        candidates=[] if question.grammar else prompt.get("candidates", []),
        closure=method.get("closure", ""),
        options=question.options,
        weighed=question.weighed,
    )
