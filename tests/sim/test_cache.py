import pytest

from thresyn.sim.cache import cached


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("THRESYN_CACHE", str(tmp_path))
    return tmp_path


def test_a_folder_is_made_once():
    made = []
    assert cached("kind", "key", made.append) == cached("kind", "key", made.append)
    assert len(made) == 1


def test_a_failed_build_leaves_no_folder(cache):
    with pytest.raises(ZeroDivisionError):
        cached("kind", "key", lambda folder: 1 / 0)
    assert [path for path in (cache / "kind").iterdir() if path.is_dir()] == []


def test_what_a_killed_build_left_is_cleared(cache):
    (cache / "kind/key.partial").mkdir(parents=True)
    (cache / "kind/key.partial/stale").touch()
    folder = cached("kind", "key", lambda folder: (folder / "fresh").touch())
    assert [path.name for path in folder.iterdir()] == ["fresh"]
    assert not (cache / "kind/key.partial").exists()
