from collections import Counter
from dataclasses import replace

import pytest
from support import PARALLEL, against, lines, ready_made, sample

from tokenizer_lab import Corpus, Lab, Recipe
from tokenizer_lab.analysis import slots, terms
from tokenizer_lab.analysis.exploration import explore
from tokenizer_lab.analysis.ranking import details, rank
from tokenizer_lab.candidates import Comparison
from tokenizer_lab.decision.evidence import Evidence, ReportOptions
from tokenizer_lab.decision.policy import Policy
from tokenizer_lab.decision.trial import trial
from tokenizer_lab.decision.verdict import verdict

HEAVY = Recipe(mix={"Code": 70})


def test_the_worst_hit_terms_are_counted_by_real_encoding(samples):
    hits = terms.worst_hit(against(samples.engine, HEAVY, Recipe()), "Hindi")
    worst = hits.worst.iloc[0]
    assert worst["after"] == len(samples.train(HEAVY).encode(worst["term"])) > worst["before"]
    unchanged = terms.worst_hit(
        against(samples.engine, Recipe(mix={"Code": 7}), Recipe()), "English", 999
    )
    assert len(unchanged.worst) == round(unchanged.worse_rate * unchanged.count) < 100
    assert terms.most_readable(samples.collection) == "English"
    assert hits.worse_rate > 0.5 > hits.better_rate
    identifiers = terms.worst_hit(against(samples.engine, HEAVY, Recipe()), "Code")
    assert (identifiers.kind, identifiers.better_rate > identifiers.worse_rate) == (
        "identifiers",
        True,
    )
    assert terms.worst_hit(against(samples.engine, HEAVY, Recipe()), "Thai") is None


@pytest.mark.parametrize("algorithm", ["bpe", "sentencepiece-bpe"])
def test_slots_belong_to_the_corpus_that_writes_them(samples, algorithm):
    now, before = (
        slots.SlotTables.of(samples.compare(Recipe(algorithm=algorithm, mix=m))).now
        for m in (HEAVY.mix, {})
    )
    assert set(now[now["script"] == "Tamil"]["owner"]) - {"(unclaimed)"} == {"Tamil"}
    assert (
        now["uses"].sum()
        == samples.score(Recipe(algorithm=algorithm, mix=HEAVY.mix))["tokens"].sum()
    )
    gained, lost = slots.gained_and_lost(now, before)
    assert min(len(gained), len(lost)) > 500
    assert gained["owner"].mode().item() == "Code"


def test_a_tokenizer_that_loses_text_never_wins(samples):
    recipes = {"bpe": Recipe(), "lossy": Recipe(algorithm="wordpiece")}
    comparisons = {name: samples.compare(recipe) for name, recipe in recipes.items()}
    ranking = rank(comparisons)
    assert list(ranking.costs({"Chinese": 1})) == ["bpe"]
    tokens = ranking.by_corpus.set_index(["tokenizer", "corpus"])["tokens"]
    assert tokens["lossy", "Chinese"] < tokens["bpe", "Chinese"]
    assert ranking.winners("tokens", lower_is_better=True)["Chinese"] == ["bpe"]
    coverage = details(comparisons, dict.fromkeys(samples.collection.corpora, 1)).coverage
    coverage = coverage.set_index(["tokenizer", "script"])["coverage"]
    assert coverage["bpe", "Han"] < 0.9 < coverage["bpe", "Latin"]


def test_overall_is_one_figure_on_the_desk_on_compare_and_in_a_trial(samples):
    policy = Policy(traffic={"Thai": 60, "Code": 30})
    traffic, plain = policy.traffic_shares(samples.engine), Recipe(vocab_size=1000)
    both = {name: samples.compare(plain.with_algorithm(name)) for name in ("bpe", "superbpe")}
    other = both["superbpe"]
    change = trial(replace(policy, pinned=both["bpe"].candidate), other.candidate).traffic_change
    for costs in (
        rank(both).costs(traffic),
        details(both, traffic).overall.set_index("tokenizer")["cost"],
    ):
        assert costs["superbpe"] / costs["bpe"] - 1 == pytest.approx(change)
    assert explore(other, lambda: traffic).overall_against_bpe == pytest.approx(change) != 0


def test_slots_are_counted_in_one_way_on_both_sides(samples):
    ours = samples.resolver(Recipe(vocab_size=1000))
    theirs = ready_made(samples, ours.tokenizer)
    assert not slots.SlotTables.of(Comparison(ours, theirs)).has_owners
    judged = verdict(Policy(pinned=theirs), samples.resolver(Recipe(vocab_size=1100)))
    now, before = Evidence.of(judged, ReportOptions()).slots
    assert before == Counter(slots.scripts(theirs)) <= now
    other = samples.resolver(Recipe(algorithm="wordpiece", vocab_size=1000))
    mixed = slots.SlotTables.of(Comparison(other, ours))
    assert mixed.before["owner"].tolist() == slots.owners(theirs) != slots.owners(ours)


def test_a_corpus_shows_its_own_scripts_terms_before_stray_ones(write):
    stray = "".join(f"{line} გამარჯობა{'ა' * n}\n" for n, line in enumerate(lines("English")[:9]))
    held_out = write("held.txt", sample("Spanish")[:6000] + stray)
    lab = Lab(
        [
            Corpus("x", PARALLEL / "Swahili.txt", held_out=held_out),
            Corpus("y", write("y.txt", stray)),
        ]
    )
    hits = terms.worst_hit(
        against(lab.engine, Recipe(vocab_size=300, mix={"y": 0}), Recipe()), "x", most=9999
    )
    is_stray = ["გ" in term for term in hits.worst["term"]]
    assert is_stray == sorted(is_stray) and any(is_stray)


@pytest.mark.parametrize("algorithm", ["bpe", "superbpe"])
def test_scripts_from_the_merges_are_those_of_the_real_tokenizer(samples, algorithm):
    recipe = Recipe(algorithm=algorithm, vocab_size=1500, special_tokens=("<a>", "<b>"))
    real = ready_made(samples, samples.train(recipe))
    assert slots.scripts(samples.resolver(recipe)) == slots.scripts(real)
