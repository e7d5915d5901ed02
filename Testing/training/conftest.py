import pytest


@pytest.fixture(scope="module", autouse=True)
def _one_torch_thread():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield
