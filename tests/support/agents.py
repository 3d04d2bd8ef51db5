"""What the tests of code inside the target share."""

import os
import signal
import subprocess
from contextlib import contextmanager

from support.attune import Result
from support.installation import CHECKOUT
from support.processes import children_of
from support.programs import compile_program, run_tool

API = CHECKOUT / "api"
EXAMPLES = CHECKOUT / "examples/annotated"


def traced(attune, *program, options=()):
    """Its output must be what it is without attune."""
    result = attune.collect(*program, options=options)
    alone = subprocess.check_output(program, env=attune.environment, cwd=attune.folder, text=True)
    assert result.program_output == alone
    return result


def paths(result, metric, *options):
    """Amounts by stack, from main on if that is in it."""
    found = {}
    for stack, amount in result.stacks("--metric", metric, *options).items():
        start = stack.index("main") if "main" in stack else 0
        path = " ".join(stack[start:])
        found[path] = found.get(path, 0) + amount
    return found


def tasks_of(result, *options):
    return {row["task"]: row for row in result.rows(*options, report="tasks")}


def library(folder, name, compiler="gcc"):
    """Each has the same file name, and a function called `name`."""
    flags = ["-O2", "-g", "-shared", "-fPIC", f"-DNAME={name}"]
    return compile_program(
        "called_library.c", folder / name / "libcalled.so", *flags, compiler=compiler
    )


@contextmanager
def interrupted(attune, program, number):
    """Signals the collector once the program is ready, and lets that run to its end."""
    path, words = attune.new_collection()
    with attune.start(*words, "-q", "--", *program, stdin=subprocess.PIPE) as host:
        assert host.stdout.readline() == "ready\n"
        (collector,) = children_of(host.pid)
        os.kill(collector, number)
        try:
            host.stdin.close()
            yield Result(attune, path, host.stdout.readline())
        finally:
            if number == signal.SIGSTOP:
                os.kill(collector, signal.SIGCONT)
        host.stdout.read()


def check_example(attune, command, hot_function):
    """The examples in all languages do the same."""
    result = traced(attune, *command)
    tasks = tasks_of(result)
    assert {name: row["task_count"] for name, row in tasks.items()} == {"order": 40, "day": 1}
    assert tasks["day"]["task_time"] >= tasks["order"]["task_time"]
    assert [mark["name"] for mark in result.summary["marks"]] == ["pause", "resume", "open"]
    levels = [row["counter_backlog"] for row in result.rows(report="timeline")]
    assert all(level % 1 == 0.5 for level in levels if level is not None) and any(levels)
    slowest = result.stacks("--filter", "task=order", "--slowest", "4")
    assert slowest.share(lambda stack: any(hot_function in name for name in stack)) > 0.8
    return result


def build_c_example(folder, compiler="gcc", *flags):
    strict = ["-O2", "-g", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{API}"]
    run_tool(compiler, *strict, *flags, EXAMPLES / "orders.c", "-o", folder / "orders")
    return folder / "orders"
