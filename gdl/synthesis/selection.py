"""From a pool of thousands of programs to the few that make a scorecard.

Picking programs by how well each fits the labels also picks the noise in them. So a ridge regression over the
whole pool is fitted first, as a *teacher*, and the scorecard is the small set that best imitates it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdl.graphs.arrays import Floats, Ints
from gdl.models.decisions import softmax
from gdl.synthesis.deadline import Deadline
from gdl.synthesis.logistic import Fit, Matches, fit, losses
from gdl.synthesis.projection import Projection

_PENALTIES = (2000.0, 600.0, 200.0, 60.0, 20.0, 6.0, 2.0, 0.6)
_LEAST_PENALTY = 0.3
_MOST_COMPACT = 12
_MOST_PROJECTED_ITEMS = 8000
_MOST_SWAPS = 30
_NEGLIGIBLE_SHARE = 0.004
"""Programs are left out while together they explain less than this share of the teacher's scores."""
_WEAK = 0.75
"""A teacher is weak if it leaves more than this share of the loss."""
_PLAINNESS_BONUS = 1.04
_LEAST_WEIGHT = 0.1
_SIZE_CHARGE = 0.06
_NATS_A_PART = 6
"""What a part of a program gains by chance alone, having been picked among some hundreds."""


class Selection(NamedTuple):
    programs: list[int]
    targets: Floats
    """What their weights are to be fitted to: the labels, or the teacher's probabilities."""
    penalties: Floats


class _Teacher(NamedTuple):
    validation_loss: float
    size_exponent: float
    penalties: Floats
    fit: Fit


@dataclass(frozen=True)
class Selector:
    """`matches` is sparse, items by programs. The training items come first, then those for validation."""

    matches: Matches
    codes: Ints
    class_count: int
    training_count: int
    sizes: Ints
    size_exponents: tuple[float, ...]
    """How steeply a program's penalty grows with its size. Later ones are tried while the teacher is weak."""
    required: int
    """So many programs, from the first, are the user's and stay in."""
    seed: int
    deadline: Deadline

    @cached_property
    def _targets(self) -> Floats:
        return np.eye(self.class_count)[self.codes]

    @cached_property
    def _training(self) -> Matches:
        return self.matches[: self.training_count]

    def _relative_penalties(self, size_exponent: float) -> Floats:
        """A rare program needs a larger weight to say as much, so it pays less for one."""
        shares = self.matches.T @ np.ones(len(self.codes), np.float32) / len(self.codes)
        spreads = shares * (1 - shares) + 0.005
        penalties: Floats = spreads**0.75 * np.maximum(self.sizes, 1) ** size_exponent
        return penalties * float(np.sum(spreads / penalties) / spreads.sum())

    def _validation_losses(self, scores: Floats) -> Floats:
        return losses(scores[self.training_count :], self._targets[self.training_count :])

    def _columns(self, programs: list[int]) -> Floats:
        columns: Floats = self.matches[:, programs].toarray()
        return columns

    def select(self, most: int, fitted_count: int) -> Selection:
        """At most `most` programs, with weights fitted on the first `fitted_count` items."""
        targets = self._targets[:fitted_count]
        if not len(self.sizes):
            return Selection([], targets, np.zeros(0))
        best = self._best_teacher()
        compact = self._compact(best, most)
        if compact is None:
            compact = self._exact_fit(best, most, fitted_count)
        if compact is not None:
            return Selection(compact, targets, np.full(len(compact), _LEAST_PENALTY))
        matches, penalties, teacher = self.matches[:fitted_count], best.penalties, best.fit
        if not self.deadline.is_over():
            teacher = fit(matches, targets, penalties, teacher)
        scores = teacher.scores(matches)
        chances = softmax(scores)
        doubt = (chances * (1 - chances)).sum(axis=1) / self.class_count
        projection = self._projection(scores, doubt + 0.3 * doubt.mean(), penalties / 2, teacher.weights)
        programs, gains = zip(*projection.grow(most, range(self.required)), strict=True)
        unexplained = np.cumsum(gains[::-1])[::-1]
        needed = np.count_nonzero(unexplained > _NEGLIGIBLE_SHARE * sum(gains))
        chosen = list(programs[: max(self.required, int(needed))])
        for _ in range(_MOST_SWAPS):
            if not chosen or self.deadline.is_over() or not projection.swap(chosen, self.required):
                break
        return Selection(chosen, chances, penalties[chosen] / 10)

    @cached_property
    def _blind_losses(self) -> Floats:
        """On the validation items, of a model without programs."""
        counts = self._targets[: self.training_count].sum(axis=0)
        return self._validation_losses(np.log(counts + 0.5) + np.zeros_like(self._targets))

    def _best_teacher(self) -> _Teacher:
        best = self._teacher(self.size_exponents[0])
        for exponent in self.size_exponents[1:]:
            if best.validation_loss > _WEAK * self._blind_losses.sum() and not self.deadline.is_over():
                plainer = self._teacher(exponent)
                best = plainer if plainer.validation_loss < _PLAINNESS_BONUS * best.validation_loss else best
        return best

    def _teacher(self, size_exponent: float) -> _Teacher:
        """Along a path of falling penalties, the fit with the least validation loss."""
        targets, relative = self._targets[: self.training_count], self._relative_penalties(size_exponent)
        path: list[_Teacher] = []
        for penalty in (each for each in _PENALTIES if each <= max(60, self.training_count / 25)):
            fitted = fit(self._training, targets, penalty * relative, path[-1].fit if path else None)
            loss = float(self._validation_losses(fitted.scores(self.matches)).sum())
            if path and loss > path[-1].validation_loss:
                break
            path.append(_Teacher(loss, size_exponent, penalty * relative, fitted))
            if self.deadline.is_over():
                break
        return path[-1]

    def _projection(self, scores: Floats, importance: Floats, ridge: Floats, prior: Floats) -> Projection:
        chances = np.ones(len(scores))
        if len(scores) > _MOST_PROJECTED_ITEMS:
            chances = np.minimum(1, importance * (_MOST_PROJECTED_ITEMS / importance.sum()))
        drawn = np.flatnonzero(np.random.default_rng([self.seed, 5]).random(len(scores)) < chances)
        matches = self.matches[drawn].toarray(order="F").T
        appeal = 1 / (1 + _SIZE_CHARGE * self.sizes)
        return Projection(matches, scores[drawn], importance[drawn] / chances[drawn], appeal, ridge, prior)

    def _compact(self, teacher: _Teacher, most: int) -> list[int] | None:
        """A handful of programs, or none, where that does as well as the teacher."""
        train, targets = slice(self.training_count), self._targets[: self.training_count]
        teacher_scores = teacher.fit.scores(self.matches)
        teacher_losses = self._validation_losses(teacher_scores)
        teacher_errors = np.count_nonzero(teacher_scores.argmax(axis=1) != self.codes)
        rarity = 1 / np.sqrt(targets @ targets.mean(axis=0))
        projection = self._label_projection(targets, rarity / rarity.mean())
        programs = list(range(self.required))
        if not self._shows_signal(teacher_losses):
            return programs
        is_plain = teacher.size_exponent != self.size_exponents[0]
        # The core is the set that pays best for its size. It stands if the teacher validates no better.
        least_cost, core = np.inf, None
        for program, _ in projection.grow(min(most, self.required + _MOST_COMPACT), range(self.required)):
            if program < self.required - 1:
                continue
            programs = [*programs, program] if program >= self.required else programs
            for _ in programs:
                if not projection.swap(programs, self.required):
                    break
            columns = self._columns(programs)
            scores = fit(columns[train], targets, _LEAST_PENALTY).scores(columns)
            errors = np.count_nonzero(scores.argmax(axis=1) != self.codes)
            excess = self._validation_losses(scores) - teacher_losses
            noise = excess.std() * np.sqrt(len(excess))
            if is_plain:  # such a teacher has no long programs to be wary of, and must be clearly beaten
                excess = excess + 3 * noise / len(excess)
            cost = losses(scores[train], targets).sum() + _NATS_A_PART * self.sizes[programs].sum()
            if errors <= teacher_errors and excess.sum() <= 0.5:
                # Among noisy labels, what lowers the errors beyond the core is chance.
                is_chance = teacher_errors > 0.02 * len(self.codes) and cost > least_cost
                return core if core and is_chance else programs
            if cost < least_cost:
                is_tiny = len(programs) <= 2 and len(excess) >= 100  # it gets the benefit of the doubt
                least_cost, core = cost, list(programs) if excess.sum() <= noise * is_tiny else None
            elif errors > 1.5 * teacher_errors + 0.03 * len(self.codes):
                break
        return core

    def _exact_fit(self, teacher: _Teacher, most: int, fitted_count: int) -> list[int] | None:
        """Labels that validate almost without error hold no noise, so the fewest programs that fit do."""
        held = self.codes[self.training_count :]
        wrong = teacher.fit.scores(self.matches).argmax(axis=1) != self.codes
        if len(held) < 60 or wrong[self.training_count :].sum() > (len(held) - np.bincount(held).max()) / 16:
            return None
        targets, programs = self._targets[:fitted_count], list(range(self.required))
        scores = np.zeros_like(targets)
        while len(programs) < min(most, len(self.sizes), self.required + 2 * _MOST_COMPACT):
            chances = softmax(scores)
            doubt = (chances * (1 - chances)).mean(axis=1) + 0.02
            projection = self._label_projection(scores + (targets - chances) / doubt[:, None], doubt)
            programs = [program for program, _ in projection.grow(len(programs) + 1, programs)]
            columns = self._columns(programs)[:fitted_count]
            scores = fit(columns, targets, _LEAST_PENALTY).scores(columns)
            if np.count_nonzero(scores.argmax(axis=1) != self.codes[:fitted_count]) <= wrong.sum() / 2:
                return programs
        return None

    def _label_projection(self, scores: Floats, importance: Floats) -> Projection:
        return self._projection(scores, importance, np.ones(len(self.sizes)), np.zeros((len(self.sizes), 1)))

    def _shows_signal(self, teacher_losses: Floats) -> bool:
        """Whether the validation items, or one program too good for chance, show something to learn."""
        counts, blind = self._targets[: self.training_count].sum(axis=0), self._blind_losses
        saved = blind - teacher_losses
        if len(saved) < 5 or saved.mean() > min(0.2 * blind.mean(), 2 * saved.std() / np.sqrt(len(saved))):
            return True

        def information(table: Floats) -> Floats:
            shares = (table + 1e-9) / (table.sum(axis=-1, keepdims=True) + 1e-9)
            nats: Floats = (table * np.log(shares)).sum(axis=-1)
            return nats

        inside = self._training.T @ self._targets[: self.training_count]
        evidence = information(inside) + information(counts - inside) - information(counts)
        return bool((evidence > _NATS_A_PART * self.sizes + 4 + self.class_count).any())


def fit_scorecard(matches: Floats, targets: Floats, penalty: Floats) -> Fit:
    """Among many classes, a program keeps a weight only for those that it says something about."""
    student = fit(matches, targets, penalty)
    if targets.shape[1] == 2:
        return student
    weights = student.weights - np.sort(student.weights, axis=1)[:, (targets.shape[1] - 1) // 2, None]
    allowed = np.abs(weights) >= np.minimum(_LEAST_WEIGHT, np.abs(weights).max(axis=1, keepdims=True))
    return fit(matches, targets, penalty, Fit(student.base, weights * allowed), allowed)
