"""A recipe's options and conventions in words."""

import re

from tokenizer_lab.errors import listing
from tokenizer_lab.recipe import DEFAULT_RULE, SPLIT_RULES, Recipe
from tokenizer_lab.recipe.conventions import FIRST, Conventions, with_type_ids
from tokenizer_lab.recipe.option_table import OPTION_TABLE
from tokenizer_lab.recipe.roles import ROLES
from tokenizer_lab.tokenizer.exporting import consumers

LABELS = {name: option.label for name, option in OPTION_TABLE.items()}


def option_labels(recipe: Recipe) -> list[str]:
    """A few words for each option in use that changes how text is counted."""
    terms = len(recipe.keep_whole)
    values = recipe.options | {
        "like": recipe.like.source if isinstance(recipe.like, Conventions) else recipe.like,
        "keep_whole": f"{terms:,} {'term' if terms == 1 else 'terms'}",
        "required_characters": f"{len(recipe.required_points):,}",
    }
    parts = [OPTION_TABLE[name].brief.format(values[name]) for name in recipe.options]
    if recipe.split_rule and (recipe.like or recipe.split_rule != DEFAULT_RULE):
        parts.insert(1 if recipe.like else 0, f"split rule {recipe.split_rule}")
    return list(filter(None, parts))


def about_roles(conventions: Conventions) -> str:
    roles = conventions.roles
    named = ", ".join(f"{role} {roles[role]}" for role in ROLES if role in roles)
    return f"Roles: {named}." if named else "No special token has a role."


def about_conventions(recipe: Recipe) -> list[str]:
    """Sentences for whoever trains the model: splitting, special tokens, template and length."""
    conventions = recipe.conventions
    if not recipe.traits.learns_from_counts:
        rule = "SentencePiece's rule"
    elif conventions.split_patterns:
        rule = "its own pattern"
    else:
        rule = f"the rule “{conventions.split_rule}”"
    if recipe.traits.is_sentencepiece:
        rule += " in training, and not at all in encoding"
    if recipe.traits.crosses_words:
        rule = "line ends and digits alone"
    normalised = "normalised to NFC and " if conventions.normalize else ""
    added = (
        f", and {len(conventions.added_tokens):,} other added ones"
        if conventions.added_tokens
        else ""
    )
    single = " ".join(
        "TEXT" if piece == FIRST else piece for piece, _ in with_type_ids(conventions.single)
    )
    facts = [
        f"Text is {normalised}split by {rule}.",
        f"Special tokens: {len(conventions.special_tokens):,}{added}.",
        about_roles(conventions),
        f"A text is encoded as “{single}”." if conventions.around else "",
        "It has a chat template." if conventions.chat_templates else "",
        f"Its maximum length is {conventions.max_length:,}." if conventions.max_length else "",
    ]
    return [fact for fact in facts if fact]


def pitfalls(conventions: Conventions) -> list[str]:
    """Sentences on what would stop a training run, or mislead it."""
    sentences = []
    if "pad" not in conventions.roles:
        sentences.append(
            "No token has the role pad, so transformers can't pad a batch. Give that role to a "
            "special token."
        )
    markers = re.findall(r"<\|[\w-]+\|>", " ".join(conventions.chat_templates.values()))
    if plain := [each for each in dict.fromkeys(markers) if each not in conventions.fixed_tokens]:
        sentences.append(
            f"The chat template writes {listing(plain, 4)}, which would be cut up like plain "
            "text. Make each marker a special token."
        )
    return sentences


def about_consumers(recipe: Recipe) -> list[str]:
    """Sentences on running it in llama.cpp and tiktoken."""
    if recipe.algorithm in ("unigram", "mingram"):
        return [
            "llama.cpp would run this Unigram model as if it were a BPE, and give the wrong ids. "
            "For the right ids in llama.cpp, train SentencePiece BPE."
        ]
    if not recipe.traits.is_byte_level:
        return []
    sentences = [_about_llama_cpp(recipe.conventions)]
    if reason := consumers.why_not_tiktoken(recipe.conventions):
        sentences.append(f"There is no tiktoken file, because {reason}.")
    return sentences


def _about_llama_cpp(conventions: Conventions) -> str:
    name, cuts_marks = consumers.llama_cpp(conventions)
    if name:
        text = f'In llama.cpp, its pre-tokenizer is "{name}".'
        if cuts_marks:
            text += (
                " It cuts words at combining marks, so ids differ in scripts like Hindi and Thai."
            )
        if conventions.normalize:
            text += " It does not normalise, so give it text in NFC."
        return text
    if not SPLIT_RULES[conventions.split_rule].is_offered:
        return "llama.cpp has no pre-tokenizer for superwords, and would give the wrong ids."
    known = listing(n for n, r in SPLIT_RULES.items() if r.llama_cpp and not r.llama_cpp_cuts_marks)
    rule = f'the split rule "{conventions.split_rule}"'
    rule = "this split pattern" if conventions.split_patterns else rule
    return (
        f"llama.cpp has no pre-tokenizer for {rule}, and would give the wrong ids. "
        f"For the right ids in llama.cpp, choose one of the split rules {known}."
    )
