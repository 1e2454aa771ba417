import os

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def throwaway_home(tmp_path, monkeypatch):
    monkeypatch.setenv("WARBOARD_HOME", str(tmp_path / "home"))
