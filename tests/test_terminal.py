"""What a person sees, in a real terminal: a tmux server of the test's own."""

import re
import shlex

import pytest

from support.capture import Capture
from support.processes import killing_at_the_end, state_of, wait_until
from support.programs import run_tool

ROWS = 40
STATUS = re.compile(r"attune running: [\d.]+ s, [1-9][\d,]* samples, [\d,]+ lost")


class Terminal:
    def __init__(self, attune):
        self.attune = shlex.join(map(str, attune.command))
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", attune.folder / "tmux"]
        shell = (
            "env -u NO_COLOR -u COLUMNS -u DEBUGINFOD_URLS --default-signal HISTFILE= bash --norc"
        )
        self.tmux("new", "-d", "-x", "100", "-y", str(ROWS), "-c", attune.folder, shell)

    def tmux(self, *arguments):
        return run_tool(*self._tmux, *arguments)

    def type(self, line):
        self.tmux("send-keys", "-l", line)
        self.tmux("send-keys", "Enter")

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, self.screen()))
        return re.search(pattern, self.screen())

    def has_all_its_rows(self):
        return self.tmux("display", "-p", "#{scroll_region_lower}") == f"{ROWS - 1}\n"


@pytest.fixture
def terminal(attune):
    terminal = Terminal(attune)
    yield terminal
    terminal.tmux("kill-server")


@pytest.fixture
def spinner(terminal, attune, programs):
    """Starts a collection, and gives the program's pid once the status line shows samples."""

    def start(prelude=":"):
        script = f"{prelude}; echo pid $$; exec {programs.build('split.c')} 480000 0 0"
        words = [*attune.new_collection()[1], "sh", "-c", script]
        terminal.type(f"{terminal.attune} {shlex.join(map(str, words))}")
        wait_until(lambda: STATUS.search(terminal.screen()))
        return int(terminal.wait_for(r"pid (\d+)")[1])

    return start


def test_status_line_keeps_clear_of_the_output_and_gives_way_to_the_summary(terminal, spinner):
    with killing_at_the_end(spinner("seq 100")):
        wait_until(lambda: STATUS.fullmatch(terminal.screen().splitlines()[-1]))
        terminal.tmux("send-keys", "C-c")
        terminal.wait_for("Next: attune report")
    history = terminal.screen("-S", "-")
    assert "\n".join(map(str, range(1, 101))) in history
    assert "exit status 130" in history and "two_lines" in history
    assert not STATUS.search(history)
    assert terminal.has_all_its_rows()


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_with_a_program_that_ignores_it(terminal, spinner, presses):
    program = spinner("trap '' INT")
    with killing_at_the_end(program):
        for _ in range(presses):
            terminal.tmux("send-keys", "C-c")
        terminal.wait_for("Next: attune report")
        assert f"left running as process {program}" in terminal.screen()


def test_ctrl_z_hands_the_terminal_back_and_fg_goes_on(each_engine, terminal, spinner):
    program = spinner()
    with killing_at_the_end(program):
        terminal.tmux("send-keys", "C-z")
        terminal.wait_for("Stopped")
        wait_until(lambda: state_of(program) in "Tt")
        assert terminal.has_all_its_rows() and not STATUS.search(terminal.screen())
        terminal.type("fg")
        wait_until(lambda: STATUS.search(terminal.screen()) and state_of(program) == "R")
    terminal.wait_for("exit status 137")


def test_program_reads_the_terminal(terminal):
    script = "'printf name?; read name; echo hello $name'"
    terminal.type(f"clear; {terminal.attune} collect hotspots sh -c {script}")
    terminal.wait_for(r"(?s)^name\?.*samples")
    terminal.type("world")
    assert terminal.wait_for(r"name\?world\nhello world\n")


@pytest.mark.parametrize(
    "setting, has_colour", [("", True), ("NO_COLOR=1", False), ("NO_COLOR=", True)]
)
def test_colour(terminal, replay, setting, has_colour):
    result = replay(Capture().run(["main", "x" * 300], 5))
    terminal.type(f"clear; {setting} {terminal.attune} report hotspots -r {result.path}")
    terminal.wait_for(r"100.0% █+ .*x…x.*\n.* main")
    assert ("\033[" in terminal.screen("-e")) == has_colour
