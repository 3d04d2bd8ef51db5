"""`make install`, and the man page and bash completion, which must keep up with --help."""

import re
import subprocess
from pathlib import Path

import pytest

from support.attune import Attune
from support.installation import CHECKOUT, assert_finds_the_hot_line, files_under, make
from support.programs import run_tool

MAN_PAGE = CHECKOUT / "packaging/attune.1"
COMPLETION = CHECKOUT / "packaging/attune.bash"
OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")


def test_staged_install_runs_elsewhere_and_uninstalls(folder: Path) -> None:
    stage = folder / "a stage"
    places = (f"DESTDIR={stage}", "PREFIX=/opt/tools")
    make("install", *places)
    assert files_under(stage) == {
        "opt/tools/bin/attune",
        "opt/tools/libexec/attune/attune-collect",
        "opt/tools/libexec/attune/libattune-agent.so",
        "opt/tools/libexec/attune/libattune-heap.so",
        "opt/tools/libexec/attune/libattune-offload.so",
        "opt/tools/include/attune.h",
        *(
            f"opt/tools/share/attune/{x}"
            for x in ("Attune.cs", "Attune.java", "attune.js", "attune.py")
        ),
        "opt/tools/share/bash-completion/completions/attune",
        "opt/tools/share/man/man1/attune.1",
    }
    link = folder / "attune"
    link.symlink_to(stage / "opt/tools/bin/attune")
    assert_finds_the_hot_line(link, folder)

    make("uninstall", *places)
    assert not files_under(stage)


def listed_in(help_text: str, headings: str) -> set[str]:
    """The first word of each entry under one of those headings."""
    lists = re.findall(rf"^(?:{headings}):\n((?: .*\n)+)", help_text, re.MULTILINE)
    return set(re.findall(r"^  (\S+)", "".join(lists), re.MULTILINE))


def subjects_in(help_text: str) -> set[str]:
    return listed_in(help_text, "Analyses|Reports|Formats|Actions")


def options_in(help_text: str) -> set[str]:
    entries = re.findall(r"^ {2,6}((?:-\w, )?--[a-z-]+)", help_text, re.MULTILINE)
    return set(OPTION.findall(" ".join(entries)))


def choices_in(help_text: str) -> dict[str, set[str]]:
    choices = re.findall(r"(--[a-z-]+) ([a-z-]+\|[a-z|-]+)", help_text)
    return {option: set(values.split("|")) for option, values in choices}


@pytest.fixture
def helps(attune: Attune) -> dict[str, str]:
    """By verb."""
    verbs = listed_in(attune.run("--help").stdout, "Verbs")
    assert "collect" in verbs
    return {verb: attune.run(verb, "--help").stdout for verb in verbs}


def test_man_page_has_what_the_help_has(helps: dict[str, str]) -> None:
    man = ["env", "LC_ALL=C", "MANWIDTH=100", "man", "--warnings=w", "--local-file", MAN_PAGE]
    page = subprocess.run(man, capture_output=True, text=True, check=True)
    assert page.stderr == ""

    entries = re.findall(r"^\.TP\n(.*)", MAN_PAGE.read_text(), re.MULTILINE)
    entry_text = re.sub(r"\\f.|\\", "", " ".join(entries))
    assert set(OPTION.findall(entry_text)) == set().union(*map(options_in, helps.values()))
    for verb, help_text in helps.items():
        assert f"\n{verb.upper()}\n" in page.stdout
        words = subjects_in(help_text).union(*choices_in(help_text).values())
        assert words <= set(re.split(r"[ |]", entry_text))


def complete(*words: str, cwd: Path | None = None) -> set[str]:
    """The words are as bash splits them, and the cursor is in the last."""
    script = '. "$0"; COMP_WORDS=(attune "$@") COMP_CWORD=$#; _attune; echo "${COMPREPLY[@]}"'
    return set(run_tool("bash", "-c", script, COMPLETION, *words, cwd=cwd).split())


def test_completion_offers_what_the_help_has(helps: dict[str, str]) -> None:
    assert complete("") == {*helps, "--help", "--version"}
    for verb, help_text in helps.items():
        assert complete(verb, "-") == options_in(help_text)
        if verb not in ("compare", "import"):
            assert complete(verb, "") == (subjects_in(help_text) or options_in(help_text))
        for option, values in choices_in(help_text).items():
            assert complete(verb, option, "") == values


@pytest.mark.parametrize(
    "words, expected",
    [
        ("report -r r0", {"r000hs"}),
        ("report -r r000hs top", {"top-down"}),
        ("report hotspots --format = j", {"json"}),
        ("report hotspots --group-by module,th", {"module,thread"}),
        ("report hotspots --filter mod", {"module="}),
        ("report hotspots --filter module = mod", set()),
        ("report --filter module = libc.so.6 --time-filter 1 : 2 top", {"top-down"}),
        ("collect hotspots -q -- setpri", {"setpriv"}),
        ("collect hotspots cat r0", {"r000hs", "r0.txt"}),
        ("collect hotspots -- cat --qui", set()),
        ("compare r000hs r0", {"r000hs"}),
        ("import r0", {"r000hs", "r0.txt"}),
    ],
)
def test_completion_follows_the_line(folder: Path, words: str, expected: set[str]) -> None:
    (folder / "r000hs").mkdir()
    (folder / "r0.txt").touch()
    assert complete(*words.split(), cwd=folder) == expected
