"""Random numbers that depend on a seed alone, whatever other threads do."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

_global_generator_lock = threading.RLock()


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """For code that draws from the CPU's or a device's global generator, which is put back afterwards."""
    devices = [] if device is None or device.type == "cpu" else [device]
    with (
        _global_generator_lock,
        torch.random.fork_rng(devices, device_type=devices[0].type if devices else "cuda"),
    ):
        torch.default_generator.manual_seed(seed % 2**32)
        for one in devices:
            torch.get_device_module(one).set_rng_state(
                torch.Generator(one).manual_seed(seed % 2**32).get_state(), one
            )
        yield


def dropout(values: Tensor, rate: float, generator: torch.Generator | None) -> Tensor:
    """Without a generator, as outside training, nothing is dropped.

    It spends one random byte on a value. torch's own dropout takes no generator, and on a CPU its draws cost
    more than the layer before it.
    """
    threshold = int(rate * 256)
    if generator is None or not threshold:
        return values
    words = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device)
    draws = words.random_(-(2**63), None, generator=generator).view(torch.uint8)[: values.numel()]
    kept = draws.view(values.shape).to(values.dtype).sub_(threshold - 1).clamp_(0, 1)
    return values * kept.mul_(256 / (256 - threshold))
