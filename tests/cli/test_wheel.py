import os
import subprocess
import sys

from making import read_lines, steprail


def test_the_wheel_runs_outside_the_checkout(tmp_path, request):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, request.config.rootpath], check=True, capture_output=True)
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True, capture_output=True)
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    where = [sys.executable, "-c", "from steprail.system.paths import bundled; print(bundled())"]
    assert subprocess.check_output(where, text=True, **outside).strip() == str(site / "steprail")
    read = "from steprail.ui.help.manual_dialog import topics; print(*topics())"
    assert "Start here" in subprocess.check_output(
        [sys.executable, "-c", read], text=True, **outside
    )
    steprail("demo", "d.steprail", **outside)
    assert len(read_lines(tmp_path / "d-export.jsonl")) > 1
