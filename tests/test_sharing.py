import weakref
from typing import NamedTuple

import numpy as np

from netsim.kernels import kernel, share


class Store(NamedTuple):
    is_open: bool
    items: np.ndarray
    count: int


class Shop(NamedTuple):
    store: Store


@kernel
def _replace(shop, items):
    shop.store.items = items
    shop.store.count += shop.store.is_open
    return shop.store.count


@kernel
def _tail(shop):
    return shop.store.items[1:]


def test_a_shared_state_keeps_its_latest_arrays_alive_and_no_others():
    shop = share(Shop(share(Store(True, np.zeros(2), 10))))
    arrays = [np.ones(2), np.ones(3)]
    watched = [weakref.ref(array) for array in arrays]
    assert [_replace(shop, arrays.pop(0)), _replace(shop, arrays.pop(0))] == [11, 12]
    assert [ref() is not None for ref in watched] == [False, True]
    del shop
    assert watched[1]() is None


def test_an_array_that_a_kernel_returns_outlives_the_state():
    shop = share(Shop(share(Store(True, np.arange(3.0), 0))))
    watched, tail = weakref.ref(shop.store.items), _tail(shop)
    del shop
    assert watched() is not None
    assert tail.tolist() == [1, 2]


def test_states_of_one_class_may_hold_arrays_of_different_types():
    for items in np.arange(3.0), np.arange(3), np.arange(6)[::2]:
        assert _tail(share(Shop(share(Store(True, items, 0))))).tolist() == items[1:].tolist()
