"""The server's short cuts give the numbers that the command line works out afresh."""

import json
import random
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from support.capture import Capture


@pytest.fixture
def tangle(replay):
    chance, capture = random.Random(1), Capture()
    for _ in range(400):
        frames = chance.choices("abcde", weights=[40, 4, 2, 1, 1], k=chance.randint(1, 24))
        number = chance.randint(0, 2)
        thread = (f"t{number}", 10 + number)
        capture.run(" ".join(frames), chance.randint(1, 9), thread, cpu=chance.randint(0, 1))
    return replay(capture)


def assert_as_on_the_command_line(url, result, report, options):
    question = f"{url}api/report/{report}?{urlencode([*options, ('limit', 0)])}"
    with build_opener(ProxyHandler({})).open(question, timeout=60) as response:
        answer = json.load(response)
    columns = [column["key"] for column in answer["columns"]]
    served = [dict(zip(columns, row)) for row in answer["rows"]]
    printed = result.rows(*(f"--{name}={value}" for name, value in options), report=report)
    keys = sorted(printed[0].keys() & served[0].keys())
    assert "cpu_time" in keys
    assert [[row[key] for key in keys] for row in served] == [
        [row[key] for key in keys] for row in printed
    ], options


def test_no_answer_depends_on_the_question_before(serve, tangle):
    url = serve("-r", tangle.path)
    questions = """filter=thread=t1 filter=thread!=t1 filter=function=a focus=d time-filter=0.5:
        time-filter=:0.5 group-by=thread group-by=cpu group-by=process group-by=thread,function
        sort=cpu_time_total"""
    for question in questions.split():
        option = tuple(question.split("=", 1))
        for options in ([], [option], [option]):
            assert_as_on_the_command_line(url, tangle, "hotspots", options)


@pytest.mark.parametrize("percent", [0.3, 3])
def test_an_inverted_tree_lacks_only_what_is_too_thin(serve, tangle, percent):
    url = serve("-r", tangle.path)
    assert_as_on_the_command_line(url, tangle, "bottom-up", [("min-percent", percent)])
