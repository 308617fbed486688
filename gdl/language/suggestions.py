"""What a misspelt name was meant to be."""

from collections.abc import Iterable


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    close = get_close_matches(word[:100].casefold(), by_folded, n=1)
    return by_folded[close[0]] if close else None
