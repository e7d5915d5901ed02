import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

# Seeded and quick by default. HYPOTHESIS_PROFILE=thorough draws fresh examples for minutes.
_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=40, **_common)
settings.register_profile(
    "thorough", phases=[Phase.generate], max_examples=int(os.environ.get("HYPOTHESIS_EXAMPLES", 2000)), **_common
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

pytest.register_assert_rewrite("builders", "meanings")

# These are about signals, resource limits and a POSIX shell from their first line on.
_POSIX_FILES = ["test_cluster.py", "test_hard_to_break.py", "api/test_next_steps.py", "windows/test_under_wine.py"]
collect_ignore = _POSIX_FILES if os.name == "nt" else []


def pytest_runtest_setup(item):
    if os.name == "nt" and item.get_closest_marker("posix"):
        pytest.skip("It tests what Windows does not have.")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DATASETDOCTOR_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The public data that docs/testing.md lists. It is read in place."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("DATASETDOCTOR_TEST_DATA", default))
    if not (folder / "FACTS.tsv").is_file():
        pytest.skip(f"The public test data is not at {folder}; set DATASETDOCTOR_TEST_DATA.")
    return folder


@pytest.fixture
def src(tmp_path):
    return tmp_path / "source"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
