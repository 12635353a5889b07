from unittest.mock import Mock

import pytest
from platformdirs import user_cache_path

from thresyn import ToolError
from thresyn.common.tools import run_yosys
from thresyn.sim.cache import CHECKSUMS, cached
from thresyn.sim.cocotb.verify import verify
from thresyn.sim.cxxrtl.compile import compiler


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
    assert {path.name for path in folder.iterdir()} == {"fresh", CHECKSUMS}
    assert not (cache / "kind/key.partial").exists()


@pytest.mark.parametrize(
    ("name", "left"), [("design.so", b"ab"), ("design.so", bytes(4)), (CHECKSUMS, b"{")]
)
def test_a_damaged_folder_is_made_again(name, left):
    make = Mock(side_effect=lambda folder: (folder / "design.so").write_bytes(b"abcd"))
    (cached("kind", "key", make) / name).write_bytes(left)
    assert (cached("kind", "key", make) / "design.so").read_bytes() == b"abcd"
    assert make.call_count == 2


def test_yosys_needs_no_home_folder(cache, monkeypatch):
    (cache / "tools").symlink_to(user_cache_path())  # So that Yosys is not compiled again.
    (cache / "a file").touch()
    monkeypatch.setenv("HOME", str(cache / "a file"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    run_yosys("write_rtlil empty.il", cache)
    assert (cache / "empty.il").exists()
    monkeypatch.delenv("THRESYN_CACHE")
    with pytest.raises(ToolError, match=r"Set \$THRESYN_CACHE"):
        run_yosys("write_rtlil empty.il", cache)


@pytest.mark.parametrize("program", [r"C:\LLVM\clang++.exe", r'"C:\Program Files\clang++.exe"'])
def test_a_compilers_path_keeps_its_backslashes_on_windows(program, monkeypatch):
    monkeypatch.setenv("CXX", f"{program} -m64")
    monkeypatch.setattr("thresyn.sim.cxxrtl.compile.sys", Mock(platform="win32"))
    assert compiler() == [program.strip('"'), "-m64"]


def test_verilator_builds_in_a_folder_with_no_space(cache, small_config, monkeypatch):
    (cache / "my temp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(cache / "my temp"))
    monkeypatch.setattr("thresyn.sim.cocotb.verify.run_cocotb", run := Mock(return_value=""))
    with pytest.raises(ToolError, match="did not finish"):
        verify(small_config, simulator="verilator", verilog="module none; endmodule")
    assert " " not in str(run.call_args.args[3])
