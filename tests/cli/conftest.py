import shlex
import shutil

import pytest
from click.testing import CliRunner

from likelier.cli import likelier


@pytest.fixture
def run(root, tmp_path, monkeypatch):
    shutil.copytree(root / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def invoke(line, code=0, **options):
        result = CliRunner().invoke(likelier, shlex.split(line), catch_exceptions=False, **options)
        assert result.exit_code == code, result.stderr
        return result

    return invoke
