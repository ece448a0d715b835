import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real participant files. Reference values lie beside it, in `reference`."""
    if "COGFIT_DATA" not in os.environ:
        pytest.skip("COGFIT_DATA is not set")
    return Path(os.environ["COGFIT_DATA"]).resolve()


@pytest.fixture(scope="session")
def reference(real_data):
    return real_data.parent / "reference"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COGFIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
