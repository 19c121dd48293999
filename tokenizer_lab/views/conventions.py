"""A recipe's options and conventions in words."""

import re

from tokenizer_lab.errors import listing
from tokenizer_lab.recipe import DEFAULT_RULE, SPLIT_RULES, Recipe
from tokenizer_lab.recipe.conventions import FIRST, Conventions, typed
from tokenizer_lab.recipe.roles import ROLES
from tokenizer_lab.tokenizer import consumers

LABELS = {
    "like": "Take conventions from",
    "split_pattern": "Your own split pattern",
    "normalize": "Normalise to NFC",
    "roles": "Roles",
    "add_bos": "Add BOS to each text",
    "add_eos": "Add EOS to each text",
    "reserve": "Spare special tokens",
    "chat_template": "Chat template",
    "max_length": "Maximum length",
    "max_token_bytes": "Longest token, in bytes",
    "whole_characters": "Whole characters",
    "keep_whole": "Terms to keep whole",
    "superwords_from": "Superwords from, in % of the merges",
    "max_token_words": "Most words in a token",
    "character_coverage": "Character coverage",
    "required_characters": "Required characters",
}


def briefly(recipe: Recipe) -> list[str]:
    """A few words for each option in use that changes how text is counted."""
    like, rule, terms = recipe.like, recipe.split_rule, len(recipe.keep_whole)
    parts = {
        f"like {like.source if isinstance(like, Conventions) else like}": like,
        f"split rule {rule}": rule and (like or rule != DEFAULT_RULE),
        "its own split pattern": recipe.split_pattern,
        "NFC": recipe.normalize,
        f"tokens up to {recipe.max_token_bytes} bytes": recipe.max_token_bytes,
        "whole characters": recipe.whole_characters,
        f"{terms:,} {'term' if terms == 1 else 'terms'} to keep whole": terms,
        f"superwords from {recipe.superwords_from}%": recipe.superwords_from,
        f"tokens up to {recipe.max_token_words} words": recipe.max_token_words,
        f"character coverage {recipe.character_coverage}": recipe.character_coverage,
        f"{len(recipe.required_points):,} required characters": recipe.required_characters,
    }
    return [words for words, is_on in parts.items() if is_on]


def about_roles(conventions: Conventions) -> str:
    roles = conventions.roles
    named = ", ".join(f"{role} {roles[role]}" for role in ROLES if role in roles)
    return f"Roles: {named}." if named else "No special token has a role."


def about_conventions(recipe: Recipe) -> list[str]:
    """Sentences on what a training run will find: splitting, special tokens, template, length."""
    found = recipe.conventions
    rule = "its own pattern" if found.split_patterns else f"the rule “{found.split_rule}”"
    rule = rule if recipe.traits.learns_from_counts else "SentencePiece's rule"
    rule += " in training, and not at all in encoding" * recipe.traits.is_sentencepiece
    rule = "line ends and digits alone" if recipe.traits.crosses_words else rule
    normalised = "normalised to NFC and " if found.normalize else ""
    added = f", and {len(found.added_tokens):,} other added ones" if found.added_tokens else ""
    single = " ".join("TEXT" if piece == FIRST else piece for piece, _ in typed(found.single))
    facts = [
        f"Text is {normalised}split by {rule}.",
        f"Special tokens: {len(found.special_tokens):,}{added}.",
        about_roles(found),
        f"A text is encoded as “{single}”." if found.around else "",
        "It has a chat template." if found.chat_templates else "",
        f"Its maximum length is {found.max_length:,}." if found.max_length else "",
    ]
    return [fact for fact in facts if fact]


def pitfalls(conventions: Conventions) -> list[str]:
    """Sentences on what would stop a training run, or mislead it."""
    found = []
    if "pad" not in conventions.roles:
        found.append(
            "No token has the role pad, so transformers can't pad a batch. Give it to one."
        )
    markers = re.findall(r"<\|[\w-]+\|>", " ".join(conventions.chat_templates.values()))
    if plain := [each for each in dict.fromkeys(markers) if each not in conventions.fixed_tokens]:
        found.append(
            f"The chat template writes {listing(plain, 4)}, which would be cut up like plain "
            "text. Add what is a marker to the special tokens."
        )
    return found


def about_consumers(recipe: Recipe) -> list[str]:
    """Sentences on running it in llama.cpp and tiktoken."""
    if recipe.algorithm in ("unigram", "mingram"):
        return [
            "llama.cpp would run it as a BPE, with other ids. For that, train SentencePiece BPE."
        ]
    if not recipe.traits.is_byte_level:
        return []
    found = [_about_llama_cpp(recipe.conventions)]
    if obstacle := consumers.beyond_tiktoken(recipe.conventions):
        found.append(f"There is no tiktoken file, because {obstacle}.")
    return found


def _about_llama_cpp(conventions: Conventions) -> str:
    name, cuts_marks = consumers.llama_cpp(conventions)
    if name:
        said = f'In llama.cpp, its pre-tokenizer is "{name}".'
        if cuts_marks:
            said += (
                " It cuts words at combining marks, so ids differ in scripts like Hindi and Thai."
            )
        if conventions.normalize:
            said += " It does not normalise, so give it text in NFC."
        return said
    if not SPLIT_RULES[conventions.split_rule].is_offered:
        return "llama.cpp has no pre-tokenizer for superwords, and would give other ids."
    known = listing(n for n, r in SPLIT_RULES.items() if r.llama_cpp and not r.llama_cpp_cuts_marks)
    rule = f'the split rule "{conventions.split_rule}"'
    rule = "this split pattern" if conventions.split_patterns else rule
    return (
        f"llama.cpp has no pre-tokenizer for {rule}, and would give other ids. "
        f"These rules give the same ids there: {known}."
    )
