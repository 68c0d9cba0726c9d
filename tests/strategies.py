"""Awkward text for property tests."""

from hypothesis import strategies as st

PIECES = [
    *[
        "The",
        "vote",
        "is",
        "on",
        "Monday",
        "Ann",
        "not",
        "Dr.",
        "U.S.",
        "3.5",
        "1.",
        "2)",
        "é",
        "会议",
        "😀",
        "x" * 90,
    ],
    *[". ", "! ", "?", "; ", ", ", "。", "\n", "\r\n", "\n\n", "\n- ", "\n# ", "**", "|", '"', "</s>"],
    *[" "] * 8,
    *["\t", "\u00a0", "\ufeff", "\u200b"],
]
texts = st.lists(st.sampled_from(PIECES), max_size=50).map("".join)
sentences = st.lists(st.sampled_from(["vote", "is", "on", "Monday", "not", "Ann", "won"]), min_size=1, max_size=9).map(
    lambda words: f"The {' '.join(words)}."
)


def visible(text):
    return "".join(character for character in text if not character.isspace() and character not in "\ufeff\u200b\u2060")
