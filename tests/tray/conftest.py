import tempfile

import pytest


@pytest.fixture
def user(tmp_path, monkeypatch):
    """An empty home folder, so that no test finds the game of whoever runs it."""
    folder = tmp_path / "user"
    (folder / "Downloads").mkdir(parents=True)
    (folder / "temp").mkdir()
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setattr("platformdirs.user_downloads_path", lambda: folder / "Downloads")
    monkeypatch.setattr(tempfile, "tempdir", str(folder / "temp"))
    return folder
