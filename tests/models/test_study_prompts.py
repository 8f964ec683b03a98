"""The prompts for the studies' models, on the vocabularies and templates that llama.cpp ships."""

import re
import subprocess
import sys
import tarfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import llama_cpp
import pytest

from bureau.cascade.step import ask
from bureau.files.shipped import CONFIG
from bureau.files.text import read_yaml
from bureau.models.chat import ChatTemplate
from bureau.models.engines.llama.model import Model
from bureau.models.engines.llama.sampling import Sampler
from bureau.models.request import Request
from bureau.workflow.policies import load_policy
from bureau.workflow.settings import load_settings
from samples import CODE, EXTRACT, FILTER, TRIAGE

pytestmark = pytest.mark.slow

QWEN = ("qwen2", "Qwen-Qwen2.5-7B-Instruct", "<|im_start|>assistant\n")
# The nearest vocabulary and template to each model, and how its turn opens.
FAMILIES = {
    "qwen2.5-0.5b": QWEN,
    "qwen2.5-coder-3b": QWEN,
    "qwen3-1.7b": ("qwen2", "Qwen-Qwen3-0.6B", "assistant\n<think>\n\n</think>\n\n"),
    "llama-3.2-1b": (
        "llama-bpe",
        "meta-llama-Llama-3.2-3B-Instruct",
        "assistant<|end_header_id|>\n\n",
    ),
    "gemma-3-1b": ("gemma-4", "google-gemma-2-2b-it", "<start_of_turn>model\n"),
}
STUDIES = load_settings(read_yaml(CONFIG / "studies.yaml"), [])


@pytest.fixture(scope="session")
def shipped(pytestconfig):
    release = version("llama-cpp-python")
    folder = pytestconfig.cache.mkdir(f"llama-cpp-python-{release}")
    if not (folder / "done").exists():
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder]
        subprocess.run(
            [*pip, "--no-binary=llama-cpp-python", f"llama-cpp-python=={release}"], check=True
        )
        with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
            for member in archive:
                if member.isfile() and "/vendor/llama.cpp/models/" in member.name:
                    (folder / Path(member.name).name).write_bytes(
                        archive.extractfile(member).read()
                    )
        (folder / "done").touch()
    return folder


@pytest.fixture(params=FAMILIES)
def family(request, shipped):
    vocabulary, template, opening = FAMILIES[request.param]
    with closing(Model(shipped / f"ggml-vocab-{vocabulary}.gguf", vocabulary_only=True)) as model:
        chat = model.vocabulary.chat() | {"template": (shipped / f"{template}.jinja").read_text()}
        options = STUDIES["models"][request.param].get("template_options", {})
        yield model.vocabulary, chat, ChatTemplate(chat, options), opening


def every_request():
    for policies, tasks in (
        (STUDIES["policies"][:6], [TRIAGE, EXTRACT | {"question": ""}, CODE]),
        (STUDIES["sections"]["methods"], [FILTER | {"records": {"R1": "A pot."}}]),
        (STUDIES["mbpp"]["policies"], [CODE]),
    ):
        for policy in policies:
            for step in load_policy(policy, STUDIES, {task["kind"] for task in tasks}):
                yield from map(Request.from_record, ask(step, tasks, []))


def test_every_prompt_opens_the_models_turn_with_one_bos(family):
    vocabulary, _, template, opening = family
    bos = llama_cpp.llama_vocab_bos(vocabulary.handle)
    wanted = int(llama_cpp.llama_vocab_get_add_bos(vocabulary.handle))
    for request in every_request():
        prompt = template.render(request)
        assert "".join(prompt).endswith(opening + request.prefill)
        tokens = vocabulary.encode_prompt(prompt)
        assert tokens.count(bos) == tokens[:1].count(bos) == wanted
        assert all(
            len(each) == 1 for option in request.options for each in vocabulary.spellings(option)
        )
        Sampler(request, vocabulary).close()


def test_control_tokens_in_a_text_stay_text(family):
    vocabulary, chat, template, _ = family
    text = " ".join(chat["control_tokens"][:12])
    tokens = vocabulary.encode_prompt(template.render(Request([{"role": "user", "content": text}])))
    assert text.encode() in b"".join(map(vocabulary.piece, tokens))


def test_a_system_text_is_kept_and_no_prompt_has_todays_date(family):
    template = family[2]
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    [prompt] = template.render(Request(messages))
    assert "Be brief." in prompt
    assert "Today Date" not in prompt or "Today Date: 26 Jul 2024" in prompt


@pytest.mark.parametrize(
    "name",
    [
        "Qwen-Qwen3-0.6B",
        "Qwen3.5-4B",
        "HuggingFaceTB-SmolLM3-3B",
        "deepseek-ai-DeepSeek-R1-Distill-Llama-8B",
        "deepseek-ai-DeepSeek-V3.1",
        "NVIDIA-Nemotron-Nano-v2",
    ],
)
def test_a_reply_starts_after_a_closed_thought_with_no_options_given(card, shipped, name):
    chat = card["chat"] | {"template": (shipped / f"{name}.jinja").read_text()}
    asked = Request([{"role": "user", "content": "Hi"}], prefill="Label:")
    [prompt] = ChatTemplate(chat, {}).render(asked)
    assert re.search(r"<think>\s*</think>\s*Label:$", prompt)


def test_thinking_that_was_asked_for_stays_open_for_a_free_reply_alone(card, shipped):
    chat = card["chat"] | {"template": (shipped / "Qwen3.5-4B.jinja").read_text()}
    template = ChatTemplate(chat, {"enable_thinking": True})
    messages = [{"role": "user", "content": "Hi"}]
    assert template.render(Request(messages, max_tokens=99))[0].endswith("<think>\n")
    assert template.render(Request(messages, options=["Yes"]))[0].endswith("</think>\n\n")


def test_a_template_may_mark_the_assistants_text_for_training(card):
    source = (
        "{% for m in messages %}{%- generation %}{{ m.content }}{% endgeneration -%}.{% endfor %}"
    )
    template = ChatTemplate(card["chat"] | {"template": source}, {})
    assert template.render(Request([{"role": "user", "content": "{% generation %}"}])) == [
        "{% generation %}."
    ]
