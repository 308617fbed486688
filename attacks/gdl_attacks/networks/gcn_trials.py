"""The two-layer GCN's exact answer to each single added or removed edge, without running it once for each.

The names are those of `gcn_kernels`. Both kernels give the victim's pooled vector, which W2 then maps.
"""

import numpy as np

from gdl.graphs.arrays import Floats, Ints
from gdl.graphs.structure import Csr
from gdl.runtime.jit import kernel
from gdl_attacks.networks.fields import Field
from gdl_attacks.networks.gcn_kernels import Layers


@kernel
def pooled_after_adding(
    layers: Layers, graph: Csr, inner: Ints, scales: Floats, gathered: Floats, floor: float
) -> Floats:
    """A row for each node that the victim, `inner[0]`, could be joined to. A floor of -inf drops the ReLU."""
    projected, bias, victim = layers.projected, layers.hidden_bias, inner[0]
    raised = 1 / np.sqrt(1 / scales**2 + 1)
    own, own_change = raised[victim], raised[victim] - scales[victim]
    pooled, from_neighbours = np.zeros(gathered.shape), np.zeros(len(bias))
    for node in inner[1:]:
        scale = scales[node]
        before = scale * (gathered[node] + own_change * projected[victim]) + bias
        from_neighbours += scale * np.maximum(before, floor)
        # A new end that is next to this neighbour also sends it a weaker message.
        for other in graph.neighbours[graph.offsets[node] : graph.offsets[node + 1]]:
            for unit in range(len(bias)):
                after = before[unit] + scale * (raised[other] - scales[other]) * projected[other, unit]
                pooled[other, unit] += scale * (max(after, floor) - max(before[unit], floor))
    at_victim = gathered[victim] + own_change * projected[victim]
    for node in range(len(scales)):
        scale, change = raised[node], raised[node] - scales[node]
        for unit in range(len(bias)):
            at_end = gathered[node, unit] + change * projected[node, unit] + own * projected[victim, unit]
            from_end = scale * max(scale * at_end + bias[unit], floor)
            from_self = own * max(own * (at_victim[unit] + scale * projected[node, unit]) + bias[unit], floor)
            pooled[node, unit] = own * (pooled[node, unit] + from_neighbours[unit] + from_end + from_self)
    return pooled


@kernel
def pooled_after_removing(
    layers: Layers, field: Field, heard_by: tuple[Ints, Ints], degrees: Floats, gathered: Floats
) -> Floats:
    """A row for each edge of the field. `heard_by` lists, as CSR, the inner places that gather each place."""
    offsets, listeners = heard_by
    projected, bias = layers.projected[field.nodes], layers.hidden_bias
    scales, lowered = 1 / np.sqrt(degrees), 1 / np.sqrt(degrees - 1)
    sent = np.empty(gathered.shape)
    for place in range(field.inner):
        sent[place] = scales[place] * np.maximum(scales[place] * gathered[place] + bias, 0.0)
    all_sent = sent.sum(axis=0)
    pooled, changes = np.empty((len(field.edges), len(bias))), np.zeros(gathered.shape)
    settled_for = np.full(field.inner, -1)
    for edge in range(len(field.edges)):
        near, far = field.near[edge], field.far[edge]
        for end, other_end in ((near, far), (far, near)):
            for place in listeners[offsets[end] : offsets[end + 1]]:
                change = (0.0 if place == other_end else lowered[end]) - scales[end]
                for unit in range(len(bias)):
                    changes[place, unit] += change * projected[end, unit]
        pooled[edge] = all_sent
        for end in (near, far):
            for place in listeners[offsets[end] : offsets[end + 1]]:
                if settled_for[place] == edge:
                    continue
                settled_for[place] = edge
                scale = lowered[place] if place == near or place == far else scales[place]  # noqa: SIM109
                share = 0.0 if near == 0 and place == far else scale
                for unit in range(len(bias)):
                    hidden = max(scale * (gathered[place, unit] + changes[place, unit]) + bias[unit], 0.0)
                    pooled[edge, unit] += share * hidden - sent[place, unit]
                    changes[place, unit] = 0.0
        pooled[edge] *= lowered[0] if near == 0 else scales[0]
    return pooled
