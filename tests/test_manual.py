"""The manual's examples run, and print what it says they print."""

import doctest
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import likelier as lk
from likelier.cli import likelier

ROOT = Path(__file__).parent.parent
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    code = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    commands = re.findall(r"^\$ likelier (.*)\n((?:(?!\$ |```).*\n)*)", text, re.MULTILINE)
    session = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    assert code or commands or session
    examples = doctest.DocTestParser().get_doctest(session, {}, page.name, None, 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed
    Path("page.py").write_text("\n".join(code), "utf-8")
    runpy.run_path("page.py")
    for line, shown in commands:
        result = CliRunner().invoke(likelier, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0
        assert not shown or result.stdout == shown


def test_the_example_files_come_from_their_script(tmp_path):
    runpy.run_path(str(ROOT / "examples" / "make_examples.py"))["main"](tmp_path)
    written = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert written == {
        file.name: file.read_text()
        for file in ROOT.glob("examples/*")
        if file.suffix in {".csv", ".mbox"}
    }


def test_the_reference_has_every_name_and_command():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [
        name for name in [*lk.__all__, *likelier.commands] if not re.search(rf"`{name}\b", text)
    ] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                heads = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [own.lower().replace(" ", "-") for own in heads], (
                    page.name,
                    anchor,
                )
