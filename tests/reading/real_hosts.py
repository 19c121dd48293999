"""Fetches a little from the real hosts. It runs only by name: pytest tests/reading/real_hosts.py"""

from tokenizer_lab import Lab


def test_fineweb_ntrex_and_code_can_be_fetched(command):
    for what in (["fineweb", "English", "hi", "Hmong"], ["code"]):
        result = command("fetch", *what, "--megabytes", 0.2)
        assert (result.code, "Without NTREX" in result.err) == (0, False), result.err
    collection = Lab().collection
    scripts = {name: next(iter(survey.scripts)) for name, survey in collection.surveys.items()}
    assert scripts == {"English": "Latin", "Hindi": "Devanagari", "Hmong": "Latin", "Code": "Latin"}
    assert min(collection.train_bytes.values()) > 100_000
    assert list(collection.pivots) == ["English", "Hindi", "Hmong"]
