"""What extending and shrinking public models' tokenizers does to held-out text."""

from benchmarks.sets import Sets, note
from tokenizer_lab import Corpus, Lab
from tokenizer_lab.adapting import steps
from tokenizer_lab.adapting.editing import Edit
from tokenizer_lab.candidates import Candidate


def main(sets: Sets) -> None:
    english = lab_on(sets, "English")
    news = sets.lab([Corpus(n, held_out=sets.language(n)) for n in ("English", "Tamil")])
    gpt2 = english.resolver("openai-community/gpt2")
    size = gpt2.size // 2
    shrunk = steps.pruned(gpt2, english.engine, {"English": 1}, size)
    last_merges = gpt2.tokenizer.names[size - 1 : -1]  # The very last id is its special token.
    cut_off = Edit(removed=set(last_merges)).of(gpt2.tokenizer)
    for how, tokenizer in (("shrunk", shrunk.tokenizer), ("cut off", cut_off)):
        show(f"GPT-2 {how} to half, held out", english, tokenizer, gpt2)
        show(f"GPT-2 {how} to half, on NTREX", news, tokenizer, gpt2)

    telugu = lab_on(sets, "Telugu")
    smollm = telugu.resolver("HuggingFaceTB/SmolLM2-135M-Instruct")
    extended = steps.extended(smollm, telugu.engine, 2000, ["Telugu"])
    others = lab_on(sets, "Telugu", "English", "Spanish", "Hindi")
    show("SmolLM2 with 2,000 more slots, held out", others, extended.tokenizer, smollm)

    both = lab_on(sets, "English", "Tamil")
    xlm = both.resolver("FacebookAI/xlm-roberta-base")
    shrunk = steps.pruned(xlm, both.engine, {"English": 0.5, "Tamil": 0.5}, 50_000)
    show("XLM-R shrunk to 50,000, on NTREX", news, shrunk.tokenizer, xlm)


def lab_on(sets: Sets, *languages: str) -> Lab:
    return sets.lab([Corpus(name, sets.training_text(name)) for name in languages])


def show(label: str, lab: Lab, tokenizer, base: Candidate) -> None:
    for row in lab.score(tokenizer, baseline=base.tokenizer).itertuples():
        note(f"{label}: {row.corpus}", row.change, "", "+.1%")
