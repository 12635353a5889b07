"""The built wheel works outside the checkout."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import zipfile
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).parent.parent


def test_the_wheel_runs_demo_play_verify_build_and_export(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    ignored = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, source, symlinks=True, ignore=ignored)
    code = "import setuptools.build_meta as backend; backend.build_wheel('..')"
    subprocess.run([sys.executable, "-c", code], cwd=source, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)

    environment = os.environ | {"PYTHONPATH": str(site)}

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def thresyn(*arguments):
        return json.loads(run("-m", "thresyn", *arguments, "--json"))

    assert str(site) in run("-c", "import thresyn.hdl.array.core as core; print(core.__file__)")
    assert thresyn("demo")["mismatches"] == 0
    serving = runpy.run_path(ROOT / "bench/browser.py")["serving"]
    with serving(cwd=tmp_path, env=environment) as (address, _):
        page, connection = urlsplit(address), HTTPConnection(urlsplit(address).netloc)
        for file in (ROOT / "src/thresyn/play/page").iterdir():
            connection.request("GET", page.path + file.name)
            assert connection.getresponse().read() == file.read_bytes()
        connection.close()
    tiny = ["--neurons=2", "--threshold-bits=2"]
    assert thresyn("verify", *tiny, "--commands=1")["mismatches"] == 0
    built = thresyn("build", "--board=icebreaker", *tiny, "--lanes=1", "--clock=24")
    assert built["fmax_mhz"] >= built["clock_mhz"] == 24
    assert Path(built["bitstream"]).stat().st_size > 100_000
    thresyn("export", *tiny, "-o", "core")
    assert {file.suffix for file in (tmp_path / "core").iterdir()} >= {".v", ".h", ".json"}
