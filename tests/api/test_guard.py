"""With `--real-gpu` alone, managed memory is out of reach."""

import pytest

from tests.api import guard
from tests.api.conftest import forbids_managed_memory
from tests.upstream import managed_guard


def test_every_managed_allocator_raises(request, monkeypatch):
    if not forbids_managed_memory(request.config):
        monkeypatch.setattr(managed_guard, "ROUTES", list(managed_guard.ROUTES))
        for owner, name in managed_guard.ROUTES + guard.CUPY_ROUTES:
            # This only arranges for each to be put back.
            if isinstance(owner, type):
                monkeypatch.setattr(owner, name, getattr(owner, name))
            else:
                monkeypatch.setitem(vars(owner), name, None)
        guard.install()
    # Nothing is called until each route is known to be closed.
    assert managed_guard.is_installed()
    assert {"malloc_managed", "ManagedMemory", "mallocManaged", "managed_array"} <= {
        name for _, name in managed_guard.ROUTES
    }
    for owner, name in managed_guard.ROUTES:
        with pytest.raises(managed_guard.ManagedMemoryForbidden):
            getattr(owner, name)(64)
