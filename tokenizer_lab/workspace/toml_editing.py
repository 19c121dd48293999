"""Changes a TOML text to hold other values, and keeps people's comments and order."""

import copy
import difflib
from collections.abc import Mapping, MutableMapping, MutableSequence
from typing import Any

from tokenizer_lab.runtime import lazy

Plain = Mapping[str, Any]


def edited(text: str, old: Plain, new: Plain) -> str:
    """`old` is what `text` means, its defaults included."""
    document = lazy.tomlkit.parse(text)
    old = _rename(document, old, new)
    document = lazy.tomlkit.parse(document.as_string())  # Its index still has the old names.
    _update(document, old, new)
    return document.as_string()


def _rename(container: Any, old: Plain, new: Plain) -> Plain:
    """A key that gives its place to a new one is renamed where it stands. Returns `old` so."""
    pairs = zip(old, new, strict=True) if len(old) == len(new) else ()
    names = {was: now for was, now in pairs if was not in new and now not in old}
    renamed = {names.get(key, key): value for key, value in old.items()}
    for index, (key, item) in enumerate(container.body):
        name = key and names.get(key.key, key.key)
        if key and name != key.key:
            container.body[index] = _respelled(key, name), item
            if item.is_table():
                item.invalidate_display_name()
        if isinstance(item, Mapping) and all(
            isinstance(side.get(name), Mapping) for side in (renamed, new)
        ):
            # A table can stand in several parts, and each needs the old names to find its keys.
            renamed[name] = _rename(item.value, old[key.key], new[name])  # type: ignore[attr-defined]
    return renamed


def _respelled(key: Any, name: str) -> Any:
    """A copy keeps the spacing, and whether the key is dotted."""
    spelled, changed = lazy.tomlkit.key(name).as_string(), copy.copy(key)
    changed.key, changed._original = name, key.as_string().replace(key.as_string().strip(), spelled)
    return changed


def _update(table: MutableMapping[str, Any], old: Plain, new: Plain) -> None:
    for key in old.keys() - new.keys():
        table.pop(key, None)
    for key, value in new.items():
        sides = value, old.get(key), table.get(key)
        if key in old and old[key] == value:
            continue
        if all(isinstance(each, Mapping) for each in sides):
            _update(table[key], old[key], value)
        elif all(
            isinstance(each, list) and each and isinstance(each[0], Mapping) for each in sides
        ):
            _update_tables(table[key], old[key], value)
        else:
            if isinstance(value, list):
                table.pop(key, None)  # An empty list and a list of tables stand in other places.
            table[key] = value


def _update_tables(tables: MutableSequence[Any], old: list[Plain], new: list[Plain]) -> None:
    matcher = difflib.SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)))
    for _, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        shared = min(end - start, new_end - new_start)
        for offset in range(shared):
            _update(tables[start + offset], old[start + offset], new[new_start + offset])
        for index in reversed(range(start + shared, end)):
            del tables[index]
        for offset, added in enumerate(new[new_start + shared : new_end]):
            tables.insert(start + shared + offset, added)
