"""Where the nodes of a small graph go."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from gdl.graphs.arrays import Array, Floats, Ints

_ROW_WIDTH, _PART_GAP = 420, 24
_FRAME_HEIGHT, _FRAME_ASPECT = 220, 1.9
_ROUNDS = 50
_TURNS = np.exp(1j * np.linspace(0, np.pi, 12, endpoint=False))
_STRETCHES = (1.4, 2.0)
_CURLS = (1.0, 0.75)
_MOST_TAILORED = 30


def place(sizes: Floats, pairs: list[tuple[int, int]], gaps: Floats) -> Floats:
    """Centres for boxes of these sizes. `gaps` is the room each link needs. Separate parts stand in rows."""
    part_of = np.arange(len(sizes))
    for one, other in pairs:
        part_of[part_of == part_of[other]] = part_of[one]
    parts = sorted((np.flatnonzero(part_of == part) for part in np.unique(part_of)), key=len, reverse=True)
    centres, used = np.zeros((len(sizes), 2)), np.inf
    rows: list[Ints] = []
    for members in parts:
        local = {member: number for number, member in enumerate(members.tolist())}
        links = [number for number, pair in enumerate(pairs) if pair[0] in local]
        ends = [(local[pairs[link][0]], local[pairs[link][1]]) for link in links]
        points = _place_connected(sizes[members], ends, gaps[links])
        low, high = (points - sizes[members] / 2).min(axis=0), (points + sizes[members] / 2).max(axis=0)
        if used + high[0] - low[0] > _ROW_WIDTH:
            rows.append(members[:0])
            used = 0
        centres[members] = points - (low[0] - used, (low[1] + high[1]) / 2)
        rows[-1] = np.r_[rows[-1], members]
        used += high[0] - low[0] + _PART_GAP
    top = 0.0
    for row in rows:
        width, half_height = (centres[row] + sizes[row] / 2).max(axis=0)
        centres[row] += (-width / 2, top + half_height)
        top += 2 * half_height + _PART_GAP
    return centres


def _place_connected(sizes: Floats, pairs: list[tuple[int, int]], gaps: Floats) -> Floats:
    """Of several turned, stretched and curled layouts, the one that best fits a wide frame."""
    if len(sizes) < 2:
        return np.zeros((len(sizes), 2))
    spots = _plain_layout(len(sizes), tuple(sorted({(min(pair), max(pair)) for pair in pairs})))
    # Two boxes are clear of each other once they are this far apart along either axis.
    room = (sizes[:, None] + sizes[None]) / 2 + 6
    for (one, other), gap in zip(pairs, gaps, strict=True):
        linked = np.maximum(room[one, other], (sizes[one] + sizes[other]) / 2 + gap)
        room[one, other] = room[other, one] = linked
    np.einsum("iij->ij", room)[:] = 0
    turned = spots * _TURNS[:, None]
    options = [turned]
    wordy = sizes[:, 1].max() > 30 or gaps.max() > 40
    if wordy:
        options += [turned.real * stretch + 1j * turned.imag for stretch in _STRETCHES]
    best, misfit = _best_fit(np.concatenate(options), sizes, room)
    if wordy and misfit > _FRAME_HEIGHT and len(sizes) <= _MOST_TAILORED:
        options += [_tailored(start, pairs, room, curl)[None] for curl in _CURLS for start in turned[::2]]
        best, _ = _best_fit(np.concatenate(options), sizes, room)
    return best


def _best_fit(options: Array, sizes: Floats, room: Floats) -> tuple[Floats, float]:
    """Each option at the least scale that keeps boxes apart; the best, and the height of its frame."""
    points = np.stack([options.real, options.imag], axis=-1)
    needed = (room / (np.abs(points[:, :, None] - points[:, None]) + 1e-9)).min(axis=3).max(axis=(1, 2))
    # A few close pairs in a dense graph may overlap, rather than blow the picture up.
    points *= np.minimum(needed, 2.5 * room.max())[:, None, None]
    extents = (points + sizes / 2).max(axis=1) - (points - sizes / 2).min(axis=1)
    # Anything within the frame is small enough; then the first, which is the plainest and flattest, wins.
    heights = np.maximum((extents / (_FRAME_ASPECT, 1)).max(axis=1), _FRAME_HEIGHT).round(-1)
    return points[heights.argmin()], float(heights.min())


def _tailored(spots: Array, pairs: list[tuple[int, int]], room: Floats, curl: float) -> Array:
    """Each link only as long as its boxes need. A `curl` below 1 draws far nodes in, which bends chains."""
    # A straight chain would not know which way to bend.
    nudged: Array = spots + 0.15j * np.cos(spots.real)
    for _ in range(2):
        offsets = nudged[:, None] - nudged + 1e-9
        slopes = np.abs(np.stack([offsets.real, offsets.imag], axis=-1)) / np.abs(offsets)[..., None]
        clearance = (room / (slopes + 1e-9)).min(axis=2) / room.max()
        hops = np.maximum(_distances(pairs, np.ones_like(clearance)), 1)
        nudged = _majorised(nudged, np.maximum(_distances(pairs, clearance) * hops ** (curl - 1), clearance))
    return nudged


@lru_cache(maxsize=1024)
def _plain_layout(count: int, pairs: tuple[tuple[int, int], ...]) -> Array:
    """Complex points for a connected graph with links of length 1, its longest axis flat."""
    distances = _distances(pairs, np.ones((count, count)))
    centring = np.eye(count) - 1 / count
    scales, axes = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    spots: Array = axes[:, -2:] * np.sqrt(np.abs(scales[-2:])) @ (1, 1j)
    spots += 0.02 * np.exp(2.4j * np.arange(count))  # parts nodes that the graph cannot tell apart
    spots = _majorised(spots, distances)
    spots *= np.exp(-0.5j * np.angle((spots**2).sum()))
    spots *= -1 if spots[0].real > 0 else 1  # the first node stands on the left
    return spots


def _distances(pairs: Iterable[tuple[int, int]], lengths: Floats) -> Floats:
    distances = np.full(lengths.shape, np.inf)
    for one, other in pairs:
        distances[one, other] = distances[other, one] = lengths[one, other]
    np.fill_diagonal(distances, 0)
    for via in range(len(distances)):
        np.minimum(distances, distances[:, via, None] + distances[via], out=distances)
    return distances


def _majorised(spots: Array, distances: Floats) -> Array:
    """Points moved toward these distances by stress majorisation, and centred.

    A report lays out a thousand graphs, too many for the general optimiser of networkx's Kamada-Kawai.
    """
    count = len(spots)
    weights = (1 - np.eye(count)) / (distances + np.eye(count)) ** 2
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count)
    pull = weights * distances
    for _ in range(_ROUNDS):
        offsets = spots[:, None] - spots
        spots = solver @ (pull * offsets / (np.abs(offsets) + 1e-9)).sum(axis=1)
    return spots
