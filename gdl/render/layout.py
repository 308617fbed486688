"""Where the nodes of a small graph go."""

from functools import lru_cache

import numpy as np

from gdl.graphs.arrays import Floats

_ROUNDS = 60
_TURNS = np.linspace(0, np.pi, 12, endpoint=False)
_STRETCHES = (1.0, 1.4, 2.0)
_SHAPE = np.array([1.7, 1.0])


def place(sizes: Floats, pairs: list[tuple[int, int]], gaps: Floats) -> Floats:
    """Centres for boxes of these sizes, turned to fit a wide frame. `gaps` is the room each link needs."""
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
    apart = np.isinf(distances)
    distances[apart] = max(1.0, 0.75 * distances[~apart].max() + 0.5)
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
