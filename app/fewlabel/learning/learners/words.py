"""Cutting a text into lower-case words, in any script."""

import unicodedata

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

# scikit-learn's list lacks the small words of messages and chat.
_SMALL_TALK = "did does doing dont got hello hi im ive just like said says whats"
FILLERS = ENGLISH_STOP_WORDS.union(_SMALL_TALK.split())

# Scripts that put no space between words. Each of their characters counts as a word.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


class _Replacements(dict[int, str]):
    """A table for `str.translate` that looks each character up once."""

    def __init__(self, punctuation: str) -> None:
        self.punctuation = punctuation

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character)[0] in "PS":
            self[code] = self.punctuation
        elif unicodedata.name(character, "").startswith(_UNSPACED):
            self[code] = f" {character} "
        else:
            self[code] = character
        return self[code]


_SPLITTING = _Replacements(" ")
_JOINING = _Replacements("")


def split_words(text: str, *, split_at_punctuation: bool = True) -> list[str]:
    """Punctuation is dropped either way: "e-mail" gives "e" and "mail", or else "email"."""
    replacements = _SPLITTING if split_at_punctuation else _JOINING
    return unicodedata.normalize("NFKC", text).lower().translate(replacements).split()
