from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenizer_lab import LabError
from tokenizer_lab.recipe import mix
from tokenizer_lab.recipe.selection import Roster

SIZES = {"a": 100, "b": 400, "c": 500, "scored": 0}


def test_corpora_not_named_share_the_rest():
    assert mix.mix_shares({"a": 50}, SIZES) == {"a": 0.5, "b": 0.25, "c": 0.25, "scored": 0}
    assert mix.mix_shares("natural", SIZES) == {"a": 0.1, "b": 0.4, "c": 0.5, "scored": 0}
    assert mix.mix_shares(dict.fromkeys("abc", 33.3), SIZES)["a"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("given_mix", "message"),
    [
        ({"a": 60, "b": 60}, "120%"),
        ({"a": 10, "b": 10, "c": 10}, "30%"),
        ({"a": -1}, '"a".* 0 to 100'),
        ({"a": float("nan")}, '"a".* 0 to 100'),
        ({"A": 5}, '"A".*"a"'),
        ({"scored": 5}, '"scored".*held-out'),
    ],
)
def test_an_impossible_mix_says_why(given_mix, message):
    with pytest.raises(LabError, match=message):
        mix.mix_shares(given_mix, SIZES)


def test_temperature_goes_from_natural_toward_equal():
    assert mix.tempered({"a": 100, "b": 400}, 1) == {"a": 0.2, "b": 0.8}
    assert mix.tempered({"a": 100, "b": 400}, 0.5) == pytest.approx({"a": 1 / 3, "b": 2 / 3})


@given(st.lists(st.tuples(st.integers(1000, 10**12), st.floats(0.01, 1)), min_size=1, max_size=30))
def test_multipliers_give_the_shares_and_never_overflow(corpora):
    sizes = {str(index): size for index, (size, _) in enumerate(corpora)}
    shares = mix.normalised({str(index): weight for index, (_, weight) in enumerate(corpora)})
    weighted = {name: m * sizes[name] for name, m in mix.multipliers(shares, sizes).items()}
    assert sum(weighted.values()) < 2**62
    assert mix.normalised(weighted) == pytest.approx(shares, abs=0.01)
    assert len(set(mix.multipliers(mix.normalised(sizes), sizes).values())) == 1


WEIGHTS = st.dictionaries(st.sampled_from("abcdef"), st.integers(0, 1000), min_size=1).filter(
    lambda w: any(w.values())
)


@given(WEIGHTS, st.sets(st.sampled_from("abcdef")), st.floats(0, 1))
def test_a_groups_share_keeps_the_whole_and_the_proportions(weights, group, share):
    shares = mix.with_group_share(weights, group, share)
    inside = [name for name in weights if name in group]
    assert sum(shares.values()) == pytest.approx(1)
    if 0 < len(inside) < len(weights):
        assert sum(shares[name] for name in inside) == pytest.approx(share)
    for a, b in combinations(weights, 2):
        if (a in group) == (b in group):
            assert shares[a] * weights[b] == pytest.approx(shares[b] * weights[a])


@given(WEIGHTS, st.sets(st.sampled_from("abcdef")))
def test_percentages_stay_a_valid_mix_when_corpora_go(weights, gone):
    shares, names = mix.normalised(weights), [name for name in weights if name not in gone]
    assert mix.from_percentages(mix.percentages(shares), weights, "mix") == pytest.approx(shares)
    if names:
        kept = mix.without(mix.percentages(shares), gone, names)
        assert sum(mix.from_percentages(kept, names, "mix").values()) == pytest.approx(1)


@given(st.integers(0, 100), st.floats(0, 1))
def test_a_kind_gets_its_share_whichever_member_is_named_too(percent, part):
    kinds = {"a": "code", "b": "code", "c": "code", "d": "language"}
    given_mix = Roster(kinds, str).spread({"kind:Code": percent, "a": percent * part})
    assert mix.from_percentages(given_mix, kinds, "mix")["d"] == pytest.approx(
        1 - percent / 100, abs=1e-7
    )


@given(
    st.lists(st.integers(0, 9), min_size=4, max_size=4).filter(any),
    st.sets(st.sampled_from("abcd"), min_size=1, max_size=3),
    st.sets(st.sampled_from("abcd")),
    st.floats(0, 1),
)
def test_a_move_keeps_the_sum_the_locks_and_the_others_proportions(weights, group, locked, share):
    before = mix.normalised(dict(zip("abcd", weights, strict=True)))
    after, (low, high) = (
        mix.moved(before, group, share, locked),
        mix.share_limits(before, group, locked),
    )
    held = locked - group if len(group) == 1 else locked
    assert sum(after.values()) == pytest.approx(1)
    assert min(after.values()) >= 0
    assert [after[name] for name in held] == [before[name] for name in held]
    assert sum(after[name] for name in group) == pytest.approx(min(max(share, low), high))
    for side in (group - held, set("abcd") - group - held):
        for a, b in combinations(side, 2):
            assert after[a] * before[b] == pytest.approx(after[b] * before[a])


def test_a_worked_move_and_a_temperature():
    shares = {"a": 0.3, "b": 0.2, "c": 0.4, "d": 0.1}
    assert mix.moved(shares, ["b"], 0.6, ["a"]) == pytest.approx(
        {"a": 0.3, "b": 0.6, "c": 0.08, "d": 0.02}
    )
    assert mix.tempered({"a": 100, "b": 900, "c": 0}, 0) == {"a": 0.5, "b": 0.5, "c": 0}
