"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import ast
import re
import shlex
import sys
import tomllib

import pytest
import reference_pages
import typer.main
from small import ROOT

import desim
from desim.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|sh|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"# (\S+\.(?:py|toml))\n")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=name_of
)
def test_examples_run(page, tmp_path, monkeypatch):
    """A page's blocks run in order in one folder. One that begins with a name is that file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    names = {"__name__": "__main__"}
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if named := FILE_NAME.match(text):
            (tmp_path / named[1]).write_text(text, "utf-8")
            if language == "toml":
                assert desim.load_scenario(named[1]).day()
        elif language == "toml":
            assert tomllib.loads(text)
        elif language == "python":
            exec(compile(text, page, "exec"), names)
        else:
            for line in text.replace("\\\n", " ").splitlines():
                if words := shlex.split(line, comments=True):
                    assert words[0] == "desim"
                    assert not app(words[1:], standalone_mode=False), line


def test_commands_that_are_not_run_have_real_options():
    commands = typer.main.get_command(app).commands
    for page in PAGES:
        text = page.read_text("utf-8").replace("\\\n", " ")
        for line in re.findall(r"^\$ desim (.*)", text, re.MULTILINE):
            name, *words = shlex.split(line, comments=True)
            assert commands[name].make_context(name, words)


def test_examples_of_extending_are_short_and_use_only_public_names():
    page = (ROOT / "docs" / "how-to" / "extend-the-model.md").read_text("utf-8")
    sections = [BLOCK.findall(section) for section in page.split("\n## ")[1:]]
    for blocks in sections:
        code = "".join(text for language, text in blocks if language == "python")
        assert 0 < len(code.splitlines()) < 30
        assert not re.search(r"from desim|import desim\.", code)
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Attribute):
                assert not node.attr.startswith("_")
                assert ast.unparse(node.value) != "desim" or node.attr in desim.__all__


def anchors_of(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return set(map(reference_pages.anchor_of, headings))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [name_of(page) for page in PAGES[1:] if f"({name_of(page)})" not in readme] == []


def test_generated_pages_are_current():
    for path, text in reference_pages.pages():
        assert path.read_text("utf-8") == text, "run `make reference`"


def test_the_api_page_has_every_public_name():
    page = (ROOT / "docs" / "reference" / "api.md").read_text("utf-8")
    assert [name for name in desim.__all__ if f"`{name}" not in page] == []
    assert all(getattr(desim, name) for name in desim.__all__)
