import pytest

from workflow import binding


@pytest.fixture(scope="session")
def context():
    """One for all the jobs, so that kernels are built once."""
    handle = binding.context()
    yield handle
    binding.library.gfold_context_destroy(handle)
