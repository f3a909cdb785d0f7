import gc
from pathlib import Path

import pytest
from hypothesis import settings

# Full collections over the objects of pandas and SymPy would take a sixth of the time.
gc.set_threshold(200_000)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    return Path(__file__).parent / "data"


@pytest.fixture
def pbc():
    """The PBC trial without the transplanted patients."""
    from symdiv.datasets import load_pbc

    return load_pbc().query("status != 1")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep compiled links out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SYMDIV_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
