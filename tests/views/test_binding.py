from tokenizer_lab.ui.state import binding


def test_only_a_new_value_in_the_current_widget_is_stored(monkeypatch):
    monkeypatch.setattr(binding.st, "session_state", state := {})
    stored = []

    def report(widget, value):
        state[widget["key"]] = value
        widget["on_change"]()

    first = binding.widget_arguments("share", 70, stored.append, "value")
    report(first, 70)
    second = binding.widget_arguments(
        "share", 47, stored.append, "value"
    )  # The optimiser has moved it.
    report(first, 70)
    report(second, 50)
    report(second, 47)
    assert stored == [50, 47]
