"""Stripping from patterns whatever changes no training match."""

from collections.abc import Sequence

import numpy as np

from gdl.graphs.arrays import Array
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.examples import Examples
from gdl.synthesis.patterns import Pattern, Removal
from gdl.synthesis.translation import Translator

_PROBED_ITEMS = 2000


def simplify(
    patterns: Sequence[Pattern],
    outcomes: Array,
    examples: Examples,
    translator: Translator,
    deadline: Deadline,
) -> list[Pattern]:
    """`outcomes` are the patterns' own. A removal that changes them never comes good after further ones."""
    patterns = list(patterns)
    trials = [(number, removal) for number, pattern in enumerate(patterns) for removal in pattern.removals()]
    # Most removals change much, which a few items show.
    stride = len(examples.items) // _PROBED_ITEMS
    while trials and not deadline.is_over():
        for chosen in [slice(None, None, stride)] * (stride > 1) + [slice(None)]:
            programs = [
                translator.program(patterns[number].generalised(removal)) for number, removal in trials
            ]
            trials = [
                trial
                for trial, found in zip(
                    trials, examples.outcomes(programs, examples.items[chosen]), strict=True
                )
                if np.array_equal(found, outcomes[trial[0], chosen])
            ]
        harmless: dict[int, list[Removal]] = {}
        for number, removal in trials:
            harmless.setdefault(number, []).append(removal)
        trials = []
        for number, (first, *others) in harmless.items():
            patterns[number] = patterns[number].generalised(first)
            renumbered = first.kind in ("variable", "link")
            trials += [
                (number, removal) for removal in (patterns[number].removals() if renumbered else others)
            ]
    return patterns
