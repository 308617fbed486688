"""Dates as people and spreadsheets write them, read as seconds since 1970. Without a zone they are UTC."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache

import numpy as np

from gdl.graphs.arrays import Array
from gdl.readers.tables.numbers import AmbiguousError, all_fit

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_ISO_IN_UTC = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?Z?)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.+\-Z]*)?")
_WRITTEN = re.compile(
    rf"""(?:[a-z]{{3,9}},\ )?
    (?P<day>
        (?P<first>\d\d?)(?P<mark>[/-])(?P<second>\d\d?)(?P=mark){_YEAR}
      | (?P<dotted>\d\d?\.\ ?\d\d?\.\ ?\d{{4}}|\d\d\.\d\d\.\d\d)
      | \d{{4}}[/.-]\d\d?[/.-]\d\d?
      | \d\d?(?:st|nd|rd|th|\.)?[\ -]{_MONTH},?[\ -]{_YEAR}
      | {_MONTH}\ \d\d?(?:st|nd|rd|th)?,?\ \d{{4}}
    )
    (?:(?:T|,?\s+)(?P<time>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]m)?\s?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?))?""",
    re.IGNORECASE | re.VERBOSE,
)


def is_date(text: str) -> bool:
    return bool(_WRITTEN.fullmatch(text))


def parse_dates(texts: Sequence[str], order: str | None) -> Array | None:
    """The moments, or None unless all are dates. `order` settles 01/02/2024."""
    try:
        if all_fit(_ISO_IN_UTC, texts):
            seconds = (
                np.array([text.removesuffix("Z") for text in texts], "datetime64[us]").astype(np.int64) / 1e6
            )
        elif all_fit(_ISO, texts):
            seconds = np.array([_seconds(moment) for moment in map(datetime.fromisoformat, texts)])
        elif all(map(is_date, texts)):
            seconds = _written_dates([match for match in map(_WRITTEN.fullmatch, texts) if match], order)
        else:
            return None
    except (ValueError, OverflowError):
        return None
    return seconds.astype(np.int64) if (seconds % 1 == 0).all() else seconds


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _written_dates(dates: Sequence[re.Match[str]], order: str | None) -> Array:
    from dateutil.parser import parse

    day_first = _is_day_first([date for date in dates if date["first"]], order)

    # Days and times repeat far more often than their pairs, and dateutil is slow.
    @cache
    def day(text: str, day_first: bool) -> float:
        return _seconds(parse(text, dayfirst=day_first))

    @cache
    def time(text: str | None) -> float:
        return _seconds(parse(text, default=datetime(1970, 1, 1))) if text else 0

    return np.array(
        [
            day(date["day"], bool(date["dotted"] or (date["first"] and day_first))) + time(date["time"])
            for date in dates
        ]
    )


def _is_day_first(dates: Sequence[re.Match[str]], order: str | None) -> bool:
    day_first = next((date for date in dates if int(date["first"]) > 12), None)
    month_first = next((date for date in dates if int(date["second"]) > 12), None)
    if day_first and month_first:
        raise AmbiguousError(
            month_first[0], f"has the month first, but {day_first[0]!r} the day; write them alike"
        )
    if day_first or month_first:
        return bool(day_first)
    unclear = next((date for date in dates if int(date["first"]) != int(date["second"])), None)
    if unclear and order is None:
        raise AmbiguousError(
            unclear[0], "may have the day or the month first; say which with --dates day-first or month-first"
        )
    return order == "day-first"
