"""The link's own deadlines: for each node at most one of each kind, in heaps that can move them.

Every node always has its next beacons planned. Those have a heap of their own, so that the other, which
is used several times for each frame, stays small in a large network.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Ints, Records
from ..kernels import kernel, records, share
from ..units import NEVER

# At one instant, deadlines are met in this order.
FRAME_END, PREAMBLE_END, ACK_OVERDUE, SAFETY_DUE, HELLO_DUE, QUEUE_FILLED, ACK_DUE, BACKOFF_END = range(8)
_KINDS = 8


class Agenda(NamedTuple):
    nodes: int
    heaps: Records
    """A row's entry 1 is its earliest, or is due `NEVER`. A `deadline` is `kind * nodes + node`."""
    sizes: Ints
    places: Ints
    """Where each deadline is in its heap, or 0."""


def make_agenda(nodes: int) -> Agenda:
    heaps = records((2, _KINDS * nodes + 2), time_ns=int, deadline=int)
    heaps["time_ns"][:, 1] = NEVER
    return share(Agenda(nodes, heaps, np.zeros(2, np.int64), np.zeros(_KINDS * nodes, np.int64)))


@kernel
def _row_for(kind: int) -> int:
    return int(SAFETY_DUE <= kind <= HELLO_DUE)


@kernel
def _settle(agenda: Agenda, row: int, place: int, time_ns: int, deadline: int) -> None:
    """Puts an entry into the hole at `place`, moving the hole up or down to where the entry belongs."""
    heap, places, size = agenda.heaps[row], agenda.places, agenda.sizes[row]
    while True:
        other = place // 2
        if other == 0 or (heap[other].time_ns, heap[other].deadline) < (time_ns, deadline):
            other = 2 * place
            if other < size:
                left, right = heap[other], heap[other + 1]
                other += (right.time_ns, right.deadline) < (left.time_ns, left.deadline)
            if other > size or (time_ns, deadline) < (heap[other].time_ns, heap[other].deadline):
                break
        heap[place] = heap[other]
        places[heap[place].deadline] = place
        place = other
    heap[place].time_ns, heap[place].deadline = time_ns, deadline
    places[deadline] = place


@kernel
def plan(agenda: Agenda, kind: int, node: int, time_ns: int) -> None:
    """Sets a node's deadline of this kind, in place of any that it had."""
    row, deadline = _row_for(kind), kind * agenda.nodes + node
    place = agenda.places[deadline]
    if place == 0:
        agenda.sizes[row] += 1
        place = agenda.sizes[row]
    _settle(agenda, row, place, time_ns, deadline)


@kernel
def planned_ns(agenda: Agenda, kind: int, node: int) -> int:
    place = agenda.places[kind * agenda.nodes + node]
    return int(agenda.heaps[_row_for(kind), place].time_ns) if place else NEVER


@kernel
def next_ns(agenda: Agenda) -> int:
    return int(min(agenda.heaps[0, 1].time_ns, agenda.heaps[1, 1].time_ns))


@kernel
def take(agenda: Agenda) -> tuple[int, int, int]:
    """Removes the earliest deadline, and returns its kind, node and time."""
    heaps = agenda.heaps
    row = int((heaps[1, 1].time_ns, heaps[1, 1].deadline) < (heaps[0, 1].time_ns, heaps[0, 1].deadline))
    first, last = heaps[row, 1], heaps[row, agenda.sizes[row]]
    time_ns, deadline = first.time_ns, first.deadline
    agenda.sizes[row] -= 1
    if agenda.sizes[row]:
        _settle(agenda, row, 1, last.time_ns, last.deadline)
    else:
        first.time_ns = NEVER
    agenda.places[deadline] = 0
    return deadline // agenda.nodes, deadline % agenda.nodes, time_ns
