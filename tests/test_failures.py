"""No failure is swallowed: the result is the same, or it is an error, or it says what it lacks."""

import itertools
import random

import pytest
from support import PARALLEL, SAMPLES

from tokenizer_lab import Corpus, Lab, LabError, Recipe
from tokenizer_lab.adapting.ways import AdaptRequest, adaptations
from tokenizer_lab.candidates import Way
from tokenizer_lab.corpus.cached_reader import CachedReader
from tokenizer_lab.engine import Engine
from tokenizer_lab.tokenizer.loading import stored_config
from tokenizer_lab.tokenizer.loading.places import InFolder
from tokenizer_lab.workspace import intake

FALLIBLE = [(Engine, "scores"), (Engine, "encoded"), (CachedReader, "layout")]
FALLIBLE += [(stored_config, "chat_templates"), (stored_config, "roles"), (InFolder, "__call__")]


@pytest.fixture
def model(workspace, tmp_path):
    corpora = [Corpus(n, PARALLEL / f"{n}.txt", parallel="Set") for n in ("English", "Tamil")]
    intake.register(workspace, [*corpora, Corpus("Code", SAMPLES / "Code")], keep_samples=False)
    Lab().export(
        Recipe(algorithm="wordpiece", vocab_size=900, chat_template="{{ messages }}"),
        tmp_path / "model",
    )
    return tmp_path / "model"


def judged(model):
    ruling = Lab().verdict(Recipe(vocab_size=600, mix={"Code": 40}))
    return [check.record() for check in ruling.trial.checks], {c.concern for c in ruling.cautions}


def replaced(model):
    lab = Lab()
    new = adaptations(lab.policy, lab.resolver(model), AdaptRequest(["Tamil"], 20))[Way.REPLACE]
    if isinstance(new, str):
        raise LabError(new)
    return new.trial.recipe, {caution.concern for caution in new.cautions}


@pytest.mark.parametrize("work", [judged, replaced])
@pytest.mark.parametrize(("owner", "name"), FALLIBLE, ids=[name for _, name in FALLIBLE])
def test_a_failure_anywhere_changes_no_result_in_silence(model, monkeypatch, work, owner, name):
    real, calls, failing = getattr(owner, name), itertools.count(), None

    def fallible(*arguments):
        if next(calls) == failing:
            raise LabError("It broke.")
        return real(*arguments)

    monkeypatch.setattr(owner, name, fallible)
    work(model)  # So that the calls are counted on a warm cache.
    calls = itertools.count()
    (result, said), count = work(model), next(calls)
    for failing in random.Random(0).sample(range(count), min(count, 4)):  # noqa: B007
        calls = itertools.count()
        try:
            again, said_again = work(model)
        except LabError:
            continue
        assert again == result or said_again > said
