import pytest

from symdiv import proofs


@pytest.fixture(scope="session")
def findings():
    """Every claim's finding, by name."""
    return {claim.name: claim.run() for claim in proofs.claims()}
