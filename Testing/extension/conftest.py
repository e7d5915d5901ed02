from pathlib import Path

import pytest

pytest.register_assert_rewrite("slicer_host")

import slicer_host  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.slicer)


@pytest.fixture(scope="session")
def window():
    return slicer_host.start()


@pytest.fixture
def user(window, tmp_path_factory, monkeypatch):
    """A person at a newly opened panel, with an empty scene and no remembered settings."""
    from PySide6.QtCore import QSettings

    from slicer_host.user import User

    QSettings().clear()
    monkeypatch.setenv("DATASETDOCTOR_CACHE", str(tmp_path_factory.mktemp("user")))  # it lists the reviews
    monkeypatch.setattr("slicer.app.temporaryPath", str(tmp_path_factory.mktemp("temporary")))
    window.load_module()
    user = User(window)
    yield user
    window.unload_module()
    window.close_scene()
    user.leave()


@pytest.fixture
def slicer(user):
    import slicer

    return slicer


@pytest.fixture
def look(user):
    from slicer_host import looking

    return looking
