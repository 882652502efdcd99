import subprocess
import sys

import polars as pl
import pytest

import likelier as lk
from likelier.core import threads
from likelier.core.atomic import replacing


def test_importing_and_help_load_no_numerical_library():
    script = """
import sys, likelier.core.display, likelier.core.atomic, likelier.classify
assert "click" not in sys.modules
from likelier.cli import likelier
for command in [], ["decide"], ["train"], ["evaluate"], ["explain"]:
    likelier([*command, "--help"], standalone_mode=False)
sys.exit(len({"numpy", "polars", "numba", "scipy"} & set(sys.modules)))
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=False).returncode
        == 0
    )


def test_every_public_name_loads():
    assert all(getattr(lk, name).__doc__ for name in lk.__all__)


def test_a_failed_write_leaves_the_old_file(saved):
    path = saved("old")

    def interrupted():
        with replacing(path) as stream:
            stream.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file, file.read_text()) for file in path.parent.iterdir()] == [(path, "old")]


def test_a_write_keeps_permissions_and_links(saved, tmp_path):
    path, link = saved("old"), tmp_path / "link"
    path.chmod(0o600)
    link.symlink_to(path)
    with replacing(link) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_spread_keeps_order_and_raises_the_earliest_failure():
    assert threads.spread(abs, range(-50, 0), cells=10**9) == list(range(50, 0, -1))
    with pytest.raises(KeyError, match="3"):
        threads.spread({0: 0, 1: 1, 2: 2}.__getitem__, range(9), cells=10**9)


def test_a_result_shows_users_text_as_text():
    result = lk.Result("<b>", pl.DataFrame({"<i>": ["\x1b[2J<script>"], "n": [1234.567]}), ("<u>",))
    assert result.n == 1234.567
    assert "\x1b" not in str(result)
    assert "1,235" in str(result)
    assert not any(tag in result._repr_html_() for tag in ("<b>", "<i>", "<script>", "<u>"))
