import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from tokenizer_lab import LabError, Recipe
from tokenizer_lab.analysis.inspection import Inspected, ids_in
from tokenizer_lab.tokenizer import chat

TEMPLATE = """{{ bos_token }}{% for m in messages %}
  {% if m.role == 'tool' %}{{ raise_exception('No tools here') }}{% endif %}
<|start|>{{ m.role }}
{% generation %}{{ m.content | trim }}{% endgeneration %}<|end|>
{% endfor %}{% if add_generation_prompt %}<|start|>assistant{{ {'é': 1} | tojson }}{% endif %}"""
SPECIALS = ("<unk>", "<s>", "<|start|>", "<|end|>")
TYPED = "System: Be brief.\nuser: user\nand more \n"
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "user\nand more "},
]


@pytest.mark.parametrize("algorithm", ["bpe", "sentencepiece-bpe"])
def test_a_chat_gets_the_ids_that_transformers_gives(samples, tmp_path, algorithm):
    recipe = Recipe(algorithm=algorithm, special_tokens=SPECIALS, chat_template=TEMPLATE)
    samples.export(recipe, tmp_path)
    theirs = AutoTokenizer.from_pretrained(tmp_path)
    split = Inspected.of(samples.resolver(recipe)).chat(TYPED)
    assert (
        split.ids == theirs.apply_chat_template(MESSAGES, add_generation_prompt=True)["input_ids"]
    )
    typed = (group.text for group, added in zip(*split[:2], strict=True) if not added)
    assert "".join(typed).replace("\n", "") == "Be brief.userand more"


@pytest.mark.download
def test_a_real_models_template(samples, download):
    download(model := "HuggingFaceTB/SmolLM2-135M-Instruct")
    split = Inspected.of(samples.resolver(model)).chat("Hello there")
    messages, theirs = (
        [{"role": "user", "content": "Hello there"}],
        AutoTokenizer.from_pretrained(model),
    )
    assert (
        split.ids == theirs.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    )
    assert split.of_template.count(False) == len(theirs.encode("Hello there"))


@pytest.mark.cold
@pytest.mark.parametrize(
    ("template", "cause"),
    [
        (TEMPLATE, "No tools here"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "end"),
    ],
)
def test_a_template_that_fails_says_why(template, cause, monkeypatch):
    monkeypatch.setattr(chat, "MOST_SECONDS", 1 if cause == "end" else 120)
    with pytest.raises(LabError, match=cause):
        chat.prompt(template, {}, chat.messages_in("tool: 42"))


@pytest.fixture(scope="module")
def inspected(samples):
    return Inspected.of(samples.resolver(Recipe()))


@given(text=st.text(max_size=20))
def test_copied_ids_decode_to_their_text(inspected, text):
    split = inspected.text(text)
    again = inspected.ids(str(split.ids))
    assert (again.decoded, again.groups) == (text, split.groups)


@given(ids=st.lists(st.integers(0, 3999), max_size=8))
def test_any_ids_are_shown_as_they_were_pasted(inspected, ids):
    split = inspected.ids(" ".join(map(str, ids)))
    assert (split.ids, split.decoded) == (ids, inspected.tokenizer.backend.decode(ids, False))


@pytest.mark.parametrize("typed", ["[1, 2]", "1 2", "1,\n2,", "tensor([[1, 2]], device='cuda:0')"])
def test_ids_are_read_as_programs_print_them(typed):
    assert ids_in(typed) == [1, 2]


@pytest.mark.parametrize(("typed", "cause"), [("[4000]", "4000.*3999"), ("-1", "“-1”")])
def test_a_wrong_id_is_named(inspected, typed, cause):
    with pytest.raises(LabError, match=cause):
        inspected.ids(typed)
