from concurrent.futures import ThreadPoolExecutor

from thresyn.experiments.records import claim_folder


def test_runs_at_the_same_time_get_a_folder_each(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(claim_folder, [str(tmp_path / "run")] * 8))
    assert len(folders) == 8
    assert folders == set(tmp_path.iterdir())
