"""The list of results, and a new analysis from the form."""

import shlex
import shutil

import pytest

from support.attune import Result
from support.capture import Capture
from support.processes import is_alive, wait_until

STATUS = "[aria-label=Collection] [role=status]"


def shows(page, selector, text):
    script = "return document.querySelector(arguments[0])?.textContent ?? ''"
    wait_until(lambda: text in page.driver.execute_script(script, selector))
    page.settle()


def test_results_are_listed_and_a_damaged_one_says_so(show, replay, folder):
    page = show()
    assert "none in this folder" in page.text(".results")
    shutil.copytree(replay(Capture().run("main hot", 7)).path, folder / "a & b")
    (folder / "broken").mkdir()
    (folder / "broken/result.db").write_text("not a database" * 100)
    page.reload()
    assert {"a & b", "broken"} == set(page.text(".results b").splitlines())
    assert "broken/result.db" in page.text(".problem")
    page.click(".results b", "broken")
    assert "broken/result.db" in page.text("[role=alert]")
    page.back()
    page.click(".results b", "a & b")
    assert page.rows()[0]["name"] == "hot"


def test_a_launch_is_paused_resumed_stopped_and_opened(show, attune, folder):
    (folder / "work here").mkdir()
    script = 'printf "%s|" "$@" > given; echo $$ > pid; echo hello; while :; do :; done'
    words = ["sh", "-c", script, "sh", "two words", "$(touch evil); *", ""]
    page = show()
    page.type("[name=program]", shlex.join(words))
    page.type("[name=working-folder]", "work here")
    page.type("[name=interval]", "2")
    assert shlex.split(page.text("output")) == [
        "cd",
        "work here",
        "&&",
        "attune",
        "collect",
        "hotspots",
        "--interval",
        "2",
        "--",
        *words,
    ]

    page.click("button", "Start")
    shows(page, ".output", "hello")
    shows(page, STATUS, "Collecting")
    wait_until(lambda: " 0 samples" not in page.text(".progress .hint"))
    page.click("button", "Pause")
    assert (
        attune.run("control", "status").stdout.lower().count("paused")
        and page.text(STATUS) == "Paused"
    )
    page.reload()
    page.click("button", "Resume")
    page.click("button", "Stop")
    shows(page, ".tiles", "Samples")

    summary = Result(attune, folder / "r000hs").summary
    assert page.place["result"] == ["r000hs"]
    assert page.text(".tile[data-key=samples] b") == f"{summary['samples']:,}"
    assert (summary["interval"], summary["end_reason"]) == (
        pytest.approx(0.002, rel=0.01),
        "stopped",
    ) and summary["paused_time"] > 0
    assert (folder / "work here/given").read_text() == "two words|$(touch evil); *||"
    assert not list(folder.rglob("evil"))
    assert not is_alive(int((folder / "work here/pid").read_text()))


def test_an_attach(show, own_processes):
    program = own_processes("sh", "-c", "while :; do :; done")
    page = show()
    page.click("button", "Attach by PID")
    page.type("[name=target-pid]", str(program.pid))
    page.type("[name=duration]", "1")
    page.click("[name=analysis][value=threading]")
    assert (
        page.text("output") == f"attune collect threading --duration 1 --target-pid {program.pid}"
    )
    page.click("button", "Start")
    shows(page, ".tiles", "Busy CPUs")
    assert f"process {program.pid}" in page.text(".facts") and is_alive(program.pid)


def test_a_failure_is_shown_with_its_remedy(show, folder):
    page = show()
    page.type("[name=program]", "'open")
    assert "not closed" in page.text("form") and not page.find("button", "Start").is_enabled()
    page.type("[name=program]", "./absent")
    page.click("button", "Start")
    shows(page, STATUS, "failed")
    assert "./absent" in page.text(".output") and "hint:" in page.text(".output")
    assert not list(folder.iterdir())
