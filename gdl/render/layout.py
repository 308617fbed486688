"""Where the nodes of a small graph go."""

from functools import lru_cache

import numpy as np

from gdl.graphs.arrays import Floats, Ints

_ROW_WIDTH, _PART_GAP = 420, 24
_ROUNDS = 60
_TURNS = np.linspace(0, np.pi, 12, endpoint=False)
_STRETCHES = (1.0, 1.4, 2.0)
_SHAPE = np.array([2.1, 1.0])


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
    """The layout, turned and stretched to fit a wide frame."""
    if len(sizes) < 2:
        return np.zeros((len(sizes), 2))
    points = _stress_layout(len(sizes), tuple(sorted({(min(pair), max(pair)) for pair in pairs})))
    room = (sizes[:, None] + sizes[None]) / 2 + 6
    for (one, other), gap in zip(pairs, gaps, strict=True):
        room[one, other] = np.maximum(room[one, other], (sizes[one] + sizes[other]) / 2 + gap)
    np.einsum("iij->ij", room)[:] = 0
    cosines, sines = np.cos(_TURNS), np.sin(_TURNS)
    turned = points @ np.array([[cosines, sines], [-sines, cosines]]).transpose(2, 0, 1)
    stretches = _STRETCHES if sizes[:, 0].mean() > 1.5 * sizes[:, 1].mean() else _STRETCHES[:1]
    options = np.concatenate([turned * (stretch, 1) for stretch in stretches])
    apart = np.abs(options[:, :, None] - options[:, None]) + 1e-9
    # Two boxes are clear of each other once they are along either axis. A few close pairs in a dense graph
    # may overlap, rather than blow the picture up.
    needed = (room / apart).min(axis=3).max(axis=(1, 2))
    options *= np.minimum(needed, 2.5 * room.max())[:, None, None]
    extents = np.ptp(options, axis=1) + sizes.max(axis=0)
    # Anything within the frame is small enough; then the flattest turn, which is the first, wins.
    best: Floats = options[np.maximum((extents / _SHAPE).max(axis=1), 200).round(-1).argmin()]
    return best


@lru_cache(maxsize=1024)
def _stress_layout(count: int, pairs: tuple[tuple[int, int], ...]) -> Floats:
    """Points whose distances follow the graph's, by stress majorisation (Gansner, Koren and North, 2004).

    A report lays out a thousand graphs, and this takes a tenth of the time of networkx's Kamada-Kawai.
    """
    distances = np.full((count, count), np.inf)
    for one, other in pairs:
        distances[one, other] = distances[other, one] = 1
    np.fill_diagonal(distances, 0)
    for via in range(count):
        np.minimum(distances, distances[:, via, None] + distances[via], out=distances)
    centring = np.eye(count) - 1 / count
    scales, axes = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    points = axes[:, -2:] * np.sqrt(np.abs(scales[-2:]))
    angles = 2.4 * np.arange(count)  # parts nodes that the graph cannot tell apart
    points += 0.02 * np.c_[np.cos(angles), np.sin(angles)]
    weights = (1 - np.eye(count)) / np.maximum(distances, 1) ** 2
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count)
    spots = points @ (1, 1j)
    for _ in range(_ROUNDS):
        offsets = spots[:, None] - spots
        spots = solver @ (weights * distances * offsets / (np.abs(offsets) + 1e-9)).sum(axis=1)
    spots -= spots.mean()
    spots *= np.exp(-0.5j * np.angle((spots**2).sum()))  # the longest axis lies flat
    laid: Floats = np.c_[spots.real * (-1 if spots[0].real > 0 else 1), spots.imag]
    return laid
