import pytest

from scip.indexers.discovery import find_projects
from scip.requirements import excludes


@pytest.mark.parametrize(
    ("wanted", "version", "python", "outside"),
    [
        (">=3.1", "2.3.8", True, True),
        (">=3.1", "3.1.0.dev0", True, False),
        ("~=1.4", "1.9", True, False),
        ("^1.2", "2.0", True, True),
        ("^1.0.0", "2.0.0", False, True),
        ("^1.0.0 || ^2", "2.1.0-beta.1", False, False),
        ("workspace:*", "2.0.0", False, False),
        ("github:acme/kit", "2.0.0", False, False),
        (">= 1 <", "x", False, False),
    ],
)
def test_a_version_is_outside_a_range_only_if_that_can_be_shown(wanted, version, python, outside):
    assert excludes(wanted, version, python=python) == outside


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": '[project]\ndependencies = ["Kit[a] (>= 1, <2); os_name==\'nt\'", "b"]'},
        {"pyproject.toml": '[tool.poetry.dependencies]\nKit = ">=1,<2"\nb = {path = ".."}'},
        {"setup.cfg": "[metadata]\nname=a\n[options]\ninstall_requires=\n Kit>=1,<2\n b"},
        {"setup.py": "import setuptools\nsetuptools.setup(install_requires=['Kit>=1,<2'])"},
        {"pyproject.toml": "[project]", "requirements.txt": "-r b\r\nKit>=1,<2 --hash=a # c\r\n"},
    ],
)
def test_requirements_are_read_from_each_kind_of_manifest(files):
    [project] = find_projects([*files, "a.py"], lambda path: files.get(path, ""))
    assert [each for each in project.requirements if each != ("b", "")] == [("Kit", ">=1,<2")]
