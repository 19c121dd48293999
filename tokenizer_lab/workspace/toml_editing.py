"""Changes a TOML text to hold other values, and keeps people's comments and order."""

import difflib
import json
import re
import tomllib
import uuid
from collections.abc import Mapping, MutableMapping, MutableSequence
from contextlib import suppress
from itertools import count
from typing import Any

from tokenizer_lab.runtime import lazy

Plain = Mapping[str, Any]
Renames = dict[tuple[str, ...], str]  # The path to a key, and its new name.


def edited(text: str, old: Plain, new: Plain) -> str:
    """`text`, edited to hold the values `new`. `old` is what it holds now, with its defaults."""
    renames: Renames = {}
    old = _renamed(old, new, (), renames)
    document = lazy.tomlkit.parse(_respelled(text, renames) if renames else text)
    _update(document, old, new)
    return document.as_string()


def _renamed(old: Plain, new: Plain, path: tuple[str, ...], renames: Renames) -> Plain:
    """`old` with the keys that `new` renames, each of which is also added to `renames`.

    A key counts as renamed when it is gone and a new key stands in its position.
    """
    pairs = zip(old, new, strict=True) if len(old) == len(new) else ()
    names = {was: now for was, now in pairs if was not in new and now not in old}
    renames |= {(*path, was): now for was, now in names.items()}
    result: dict[str, Any] = {}
    for key, value in old.items():
        new_key = names.get(key, key)
        if isinstance(value, Mapping) and isinstance(after := new.get(new_key), Mapping):
            result[new_key] = _renamed(value, after, (*path, key), renames)
        else:
            result[new_key] = value
    return result


def _respelled(text: str, renames: Renames) -> str:
    """Renames keys where they stand, which tomlkit can't.

    Whatever looks like one of them becomes a numbered marker. Parsing then tells which of the
    markers are keys, and of which table. The others are put back.
    """
    names = {path[-1] for path in renames}
    forms = {
        form: n
        for n in names
        for form in (_as_toml_key(n), json.dumps(n, ensure_ascii=False), f"'{n}'")
    }
    key = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, forms))})(?=[ \t]*[.=\]])")
    originals = key.findall(text)
    # A marker is digits, which also parse where the name was part of a value, like the 1 of 1.5.
    prefix = str(uuid.uuid4().int)
    numbers = count()
    marker = re.compile(rf"{prefix}(\d+)")
    marked = key.sub(lambda _: f"{prefix}{next(numbers)}", text)
    replacements = list(originals)

    def visit(table: Plain, path: tuple[str, ...]) -> None:
        for each, value in table.items():
            here = (*path, marker.sub(lambda m: forms[originals[int(m[1])]], each))
            if here in renames and (whole := marker.fullmatch(each)):
                replacements[int(whole[1])] = _as_toml_key(renames[here])
            if isinstance(value, Mapping):
                visit(value, here)

    with suppress(tomllib.TOMLDecodeError):
        visit(tomllib.loads(marked), ())
    return marker.sub(lambda m: replacements[int(m[1])], marked)


def _as_toml_key(name: str) -> str:
    return str(lazy.tomlkit.key(name).as_string())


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
