"""The split rules as a scanner over UTF-8 bytes, many times faster than their patterns.

The tests hold it against those patterns as `tokenizers` runs them.
"""

import functools

import numpy as np
from numba import njit
from tokenizers import Regex, normalizers

from tokenizer_lab.kernels import compiling

# What a byte's character is. Exactly one is set, and TRAILING on all its bytes but the first.
LETTER, MARK, JOINER, DIGIT, SPACE, NEWLINE, OTHER, TRAILING = 1, 2, 4, 8, 16, 32, 64, 128
WHITESPACE = SPACE | NEWLINE
SYMBOL = MARK | JOINER | OTHER
WORD_START = LETTER | MARK
WORD_REST = LETTER | MARK | JOINER

UPPER, LOWER = 1, 2  # What a byte's character can stand for in a word. Many can be either.

DEFAULT, DIGITS, GPT2, GPT4, QWEN35, GPT4O, TEKKEN, QWEN2, SMOLLM, LINES, LINES_DIGITS = range(11)
_RULES = {"default": DEFAULT, "digits": DIGITS, "gpt2": GPT2, "gpt4": GPT4, "qwen35": QWEN35}
_RULES |= {"gpt4o": GPT4O, "tekken": TEKKEN, "qwen2": QWEN2, "smollm": SMOLLM}
CLEAN, CLEAN_RUN = 11, 16  # Its longest run of punctuation or whitespace, in characters.
_RULES |= {"lines": LINES, "lines-digits": LINES_DIGITS, "clean": CLEAN}
_FROM_THE_RIGHT = {"right-digits": "default", "lines-right-digits": "lines"}


def pre_token_ends(data: np.ndarray, run_ends: np.ndarray, split_rule: str) -> np.ndarray:
    """Where each pre-token of the text ends."""
    if from_the_left := _FROM_THE_RIGHT.get(split_rule):
        ends = pre_token_ends(data, run_ends, from_the_left)
        return _regroup_digits(kinds_of(data), ends, np.isin(ends, run_ends))
    rule = _RULES[split_rule]
    if rule in (GPT4O, TEKKEN, CLEAN):
        return _scan_by_case(
            data, kinds_of(data), _classify(data, _case_of_code_point()), run_ends, rule
        )
    if rule in (LINES, LINES_DIGITS):
        return _scan_lines(kinds_of(data), run_ends, 3 if rule == LINES else 1)
    return _scan(data, kinds_of(data), run_ends, rule)


def word_spans(data: np.ndarray, run_ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and end of each run of letters."""
    return _words(kinds_of(data), run_ends)


def kinds_of(data: np.ndarray) -> np.ndarray:
    return _classify(data, _kind_of_code_point())


@functools.cache
def _kind_of_code_point() -> np.ndarray:
    table = np.full(0x110000, OTHER, np.uint8)
    for kind, members in {LETTER: r"\p{L}", MARK: r"\p{M}", DIGIT: r"\p{N}", SPACE: r"\s"}.items():
        table[_code_points(members)] = kind
    table[[0x0A, 0x0D]] = NEWLINE
    table[[0x200C, 0x200D]] = JOINER
    return table


@functools.cache
def _case_of_code_point() -> np.ndarray:
    table = np.zeros(0x110000, np.uint8)
    table[_code_points(r"\p{Lm}\p{Lo}\p{M}")] = UPPER | LOWER
    table[_code_points(r"\p{Lu}\p{Lt}")] = UPPER
    table[_code_points(r"\p{Ll}")] = LOWER
    return table


def _code_points(members: str) -> np.ndarray:
    """Asked of `tokenizers` itself, since libraries differ on the newest letters."""
    assigned = np.r_[0:0xD800, 0xE000:0x40000, 0xE0000:0xE1000].astype("<u4")
    characters = assigned.tobytes().decode("utf-32-le")
    kept = normalizers.Replace(Regex(f"[^{members}]+"), "").normalize_str(characters)
    return np.frombuffer(kept.encode("utf-32-le"), "<u4")


@compiling.kernel
def _classify(data: np.ndarray, table: np.ndarray) -> np.ndarray:
    kinds = np.empty(len(data), np.uint8)
    i = 0
    while i < len(data):
        lead = np.int64(data[i])
        if lead < 0x80:
            kinds[i] = table[lead]
            i += 1
            continue
        length = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
        code_point = lead & (0x7F >> length)
        for k in range(1, length):
            code_point = code_point << 6 | data[i + k] & 0x3F
        kinds[i] = table[code_point]
        for k in range(1, length):
            kinds[i + k] = table[code_point] | TRAILING
        i += length
    return kinds


@compiling.kernel
def _scan(data: np.ndarray, kinds: np.ndarray, run_ends: np.ndarray, rule: int) -> np.ndarray:
    ends = np.empty(len(data), np.int64)
    count = i = 0
    for end in run_ends:
        while i < end:
            if rule in (GPT2, SMOLLM):
                i = _gpt2_end(data, kinds, i, end, rule == SMOLLM)
            else:
                i = _end(data, kinds, i, end, rule)
            ends[count] = i
            count += 1
    return ends[:count].copy()


@njit(forceinline=True)
def _end(data: np.ndarray, kinds: np.ndarray, i: int, end: int, rule: int) -> int:
    """The end of the pre-token at `i`, trying the pattern's alternatives in their order."""
    if rule in (GPT4, QWEN2, QWEN35) and _contraction(data, i, end, True) > 0:
        return i + _contraction(data, i, end, True)
    first = LETTER if rule in (GPT4, QWEN2) else WORD_START
    rest = first if rule in (GPT4, QWEN2, QWEN35) else WORD_REST
    second = _next_character(kinds, i, end)
    if not kinds[i] & (NEWLINE | LETTER | DIGIT) and second < end and kinds[second] & first:
        return _skip(kinds, second, end, rest)
    if kinds[i] & first:
        return _skip(kinds, i, end, rest)
    return _non_word_end(data, kinds, i, end, rule)


@compiling.kernel
def _scan_lines(kinds: np.ndarray, run_ends: np.ndarray, most_digits: int) -> np.ndarray:
    ends = np.empty(len(kinds), np.int64)
    count = i = 0
    for end in run_ends:
        while i < end:
            if kinds[i] & DIGIT:
                for _ in range(most_digits):
                    i = _next_character(kinds, i, end) if i < end and kinds[i] & DIGIT else i
            else:
                i = _skip(kinds, _skip(kinds, i, end, LETTER | SYMBOL | SPACE), end, NEWLINE)
            ends[count] = i
            count += 1
    return ends[:count].copy()


@compiling.kernel
def _scan_by_case(
    data: np.ndarray, kinds: np.ndarray, cases: np.ndarray, run_ends: np.ndarray, rule: int
) -> np.ndarray:
    ends = np.empty(len(data), np.int64)
    count = i = 0
    for end in run_ends:
        while i < end:
            may_lead = not kinds[i] & (NEWLINE | LETTER | DIGIT)
            if rule == CLEAN:
                may_lead = data[i] == 0x20
            body = _next_character(kinds, i, end) if may_lead else i
            stop = _cased_word_end(kinds, cases, i, body, end)
            if stop == i and rule == CLEAN:
                stop = _clean_non_word_end(data, kinds, i, end)
            elif stop == i:
                stop = _non_word_end(data, kinds, i, end, rule)
            elif rule == GPT4O and stop < end:
                stop += _contraction(data, stop, end, True)
            i = ends[count] = stop
            count += 1
    return ends[:count].copy()


@njit(forceinline=True)
def _cased_word_end(kinds: np.ndarray, cases: np.ndarray, i: int, body: int, end: int) -> int:
    """The end of the word at `i`, whose letters begin at `body`. `i` if there is none."""
    capitals_end = _skip(cases, body, end, UPPER)
    if capitals_end < end and cases[capitals_end] & LOWER:
        return _skip(cases, capitals_end, end, LOWER)
    # Without a small letter, the word ends on the last character that can stand for one.
    for last in range(capitals_end - 1, i - 1, -1):
        if cases[last] & LOWER:
            return last + 1
    return capitals_end if capitals_end > body else i


@njit(forceinline=True)
def _non_word_end(data: np.ndarray, kinds: np.ndarray, i: int, end: int, rule: int) -> int:
    second = _next_character(kinds, i, end)
    if kinds[i] & DIGIT:
        for _ in range(0 if rule in (DIGITS, QWEN2, QWEN35, TEKKEN) else 2):
            if second < end and kinds[second] & DIGIT:
                second = _next_character(kinds, second, end)
        return second
    body = second if data[i] == 0x20 and second < end else i
    symbols = SYMBOL & ~MARK if rule == QWEN35 else SYMBOL
    if kinds[body] & symbols:
        stop = _skip(kinds, body, end, symbols)
        slashes = rule in (GPT4O, TEKKEN)
        while stop < end and (kinds[stop] & NEWLINE or (slashes and data[stop] == ord("/"))):
            stop += 1
        return stop
    stop = _skip(kinds, i, end, WHITESPACE)
    for last in range(stop - 1, i - 1, -1):
        if kinds[last] & NEWLINE:
            return last + 1
    return _all_but_last_space(kinds, i, stop, end)


@njit(forceinline=True)
def _clean_non_word_end(data: np.ndarray, kinds: np.ndarray, i: int, end: int) -> int:
    if kinds[i] & DIGIT:
        return _next_character(kinds, i, end)
    body = i + 1 if data[i] == 0x20 and i + 1 < end else i
    if kinds[body] & SYMBOL:
        return _skip_at_most(kinds, body, end, SYMBOL, CLEAN_RUN)
    stop = _skip_at_most(kinds, i, end, WHITESPACE, CLEAN_RUN)
    for last in range(stop - 1, i - 1, -1):
        if kinds[last] & NEWLINE:
            return last + 1
    if stop < end and kinds[stop] & WHITESPACE:
        return stop
    return _all_but_last_space(kinds, i, stop, end)


@compiling.kernel
def _regroup_digits(kinds: np.ndarray, ends: np.ndarray, ends_a_run: np.ndarray) -> np.ndarray:
    """123|45 -> 12|345. A number has as many groups from either side, so only their ends move."""
    for k in range(len(ends) - 2, -1, -1):
        if not ends_a_run[k] and kinds[ends[k] - 1] & DIGIT and kinds[ends[k]] & DIGIT:
            start = ends[k + 1]
            digits = 0
            while digits < 3:
                start -= 1
                digits += not kinds[start] & TRAILING
            ends[k] = start
    return ends


@njit(forceinline=True)
def _gpt2_end(data: np.ndarray, kinds: np.ndarray, i: int, end: int, digits_apart: bool) -> int:
    length = _contraction(data, i, end, False)
    if length > 0:
        return i + length
    body = i + 1 if data[i] == 0x20 and i + 1 < end else i
    if digits_apart and kinds[body] & DIGIT:
        return _next_character(kinds, i, end)
    if kinds[body] & WHITESPACE:
        stop = _skip(kinds, i, end, WHITESPACE)
        if digits_apart and stop < end and kinds[stop] & DIGIT:
            return stop
        return _all_but_last_space(kinds, i, stop, end)
    return _skip(kinds, body, end, SYMBOL if kinds[body] & SYMBOL else kinds[body] & 0x7F)


@njit(forceinline=True)
def _contraction(data: np.ndarray, i: int, end: int, any_case: bool) -> int:
    """The length of 's, 't, 'm, 'd, 're, 've or 'll at `i`, else 0."""
    if data[i] != ord("'") or i + 1 == end:
        return 0
    lower = 0x20 if any_case else 0
    a = data[i + 1] | lower
    b = data[i + 2] | lower if i + 2 < end else 0
    if a == ord("s") or a == ord("t") or a == ord("m") or a == ord("d"):
        return 2
    if ((a == ord("r") or a == ord("v")) and b == ord("e")) or a == b == ord("l"):
        return 3
    return 3 if any_case and data[i + 1] == 0xC5 and data[i + 2] == 0xBF else 0  # The long s.


@njit(forceinline=True)
def _all_but_last_space(kinds: np.ndarray, i: int, stop: int, end: int) -> int:
    """The last space before other text is left to lead the next pre-token."""
    last = stop - 1
    while kinds[last] & TRAILING:
        last -= 1
    return last if stop < end and last > i else stop


@njit(forceinline=True)
def _skip(kinds: np.ndarray, i: int, end: int, wanted: int) -> int:
    while i < end and kinds[i] & wanted:
        i += 1
    return i


@njit(forceinline=True)
def _skip_at_most(kinds: np.ndarray, i: int, end: int, wanted: int, characters: int) -> int:
    for _ in range(characters):
        if i < end and kinds[i] & wanted:
            i = _next_character(kinds, i, end)
    return i


@njit(forceinline=True)
def _next_character(kinds: np.ndarray, i: int, end: int) -> int:
    return _skip(kinds, i + 1, end, TRAILING)


@compiling.kernel
def _words(kinds: np.ndarray, run_ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spans = np.empty((2, len(kinds) // 2 + len(run_ends)), np.int32)
    count = i = 0
    for end in run_ends:
        while i < end:
            start = _skip(kinds, i, end, WHITESPACE | SYMBOL | DIGIT)
            i = _skip(kinds, start, end, WORD_REST)
            if i > start:
                spans[0, count] = start
                spans[1, count] = i
                count += 1
    return spans[0, :count].copy(), spans[1, :count].copy()
