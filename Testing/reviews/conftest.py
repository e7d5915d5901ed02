import pytest


@pytest.fixture(autouse=True)
def _own_user_folder(tmp_path_factory, monkeypatch):
    """A review is found again by its dataset's content, which these tests share."""
    monkeypatch.setenv("DATASETDOCTOR_CACHE", str(tmp_path_factory.mktemp("user")))
