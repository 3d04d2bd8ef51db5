"""Whom the server answers, and what it refuses."""

import json
import os
import shutil
import socket
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from support.attune import Result
from support.capture import Capture
from support.processes import AS_PLAIN_USER, is_alive, wait_until
from support.programs import run_tool

READING = """api/results api/result api/report/summary api/timeline/rows api/export
    api/collection/choices api/collection/status
    api/collection/command-line?analysis=hotspots""".split()
ACTING = [f"api/collection/{action}" for action in ("start", "pause", "resume", "stop")]


def request(url, method="GET", headers={}, body=None):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=60)
    try:
        connection.request(method, f"{parts.path}?{parts.query}", body, headers)
        response = connection.getresponse()
        response.body = response.read()
        return response
    finally:
        connection.close()


@pytest.fixture
def result(replay):
    return replay(Capture().run("main hot", 7).run("main cold", 3))


@pytest.fixture
def url(serve, result):
    return serve("-r", result.path)


def test_every_route_needs_the_token(url, serve):
    root, token, _ = url.rsplit("/", 2)
    other = serve().split("/")[-2]
    assert len(token) == 32 and token != other
    for route in ["", *READING, *ACTING]:
        method = "POST" if route in ACTING else "GET"
        for prefix in ("", f"{other}/", f"{token[:-1]}/", token):
            assert request(f"{root}/{prefix}{route}", method).status == 403
        assert request(url + route, method).status in ((400, 422) if route in ACTING else (200,))
        assert request(url + route, "GET" if route in ACTING else "POST").status == 405


def test_depth_cuts_the_tree_of_an_export(url):
    assert b'"cold"' in request(url + "api/export").body
    cut = request(url + "api/export?depth=1")
    assert cut.status == 200 and b'"cold"' not in cut.body.split(b'"top-down":')[-1]


def test_it_listens_only_on_loopback(url):
    port = f":{urlsplit(url).port:04X}"
    rows = [
        line.split()
        for name in ("tcp", "tcp6")
        if (table := Path("/proc/net", name)).exists()
        for line in table.read_text().splitlines()
    ]
    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == [
        f"0100007F{port}"
    ]


def test_host_and_origin(url):
    own = urlsplit(url).netloc
    for host in ("localhost:9000", "127.0.0.1", "[::1]:80"):
        assert request(url, headers={"Host": host, "Origin": f"http://{host}"}).status == 200
    for host in (
        "example.test",
        "localhost.example.test",
        "127.0.0.1.example.test:80",
        "localhost:1@example.test",
        "",
    ):
        assert request(url, headers={"Host": host}).status == 403
    for origin in ("null", "http://example.test", f"https://{own}", "http://127.0.0.1:1"):
        assert request(url + ACTING[0], "POST", {"Origin": origin}).status == 403


def test_the_policy_admits_only_the_page_itself(url):
    response = request(url)
    policy = dict(
        part.strip().split(" ", 1)
        for part in response.headers["Content-Security-Policy"].split(";")
    )
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
    assert all(
        policy[kind].startswith("'sha256-") and " " not in policy[kind]
        for kind in ("script-src", "style-src")
    )
    assert response.headers["X-Content-Type-Options"] == "nosniff"


def test_no_file_is_opened_by_a_name_from_the_request(url, result, folder):
    shutil.copytree(result.path, folder / "deep/other")
    shutil.copytree(result.path, folder / "listed")
    assert request(url + "api/result?result=listed").status == 200
    for name in ("deep/other", folder / "deep/other", "listed/../deep/other", "listed/result.db"):
        assert (
            b"there is no result" in request(f"{url}api/result?{urlencode({'result': name})}").body
        )
    for path in ("listed/result.db", "../listed/result.db", "%2e%2e/listed/result.db"):
        assert request(url + path).status == 404
    start = f"{url}api/collection/start?analysis=hotspots&word=true&result-dir=elsewhere"
    assert b"unknown parameter" in request(start, "POST").body


def test_large_requests_are_refused(url):
    assert request(url + ACTING[0], "POST", {"Content-Length": "1000000000"}).status == 413
    try:
        assert request(f"{url}api/result?result={'x' * 200_000}").status in (414, 431)
    except ConnectionError:
        pass  # It need not read the rest before it hangs up.
    assert request(url).status == 200


@pytest.mark.parametrize(
    "question",
    """report/nothing report/hotspots?colour=red report/hotspots?limit=x report/hotspots?pin=thread
    report/top-down?trail=a report/hotspots?filter=%ff timeline/rows?columns=0
    timeline/rows?rows=9999 timeline/stacks?thread-id=99 timeline/nothing?thread-id=1
    collection/command-line""".split(),
)
def test_a_bad_question_gets_its_remedy(url, question):
    response = request(f"{url}api/{question}")
    answer = json.loads(response.body)
    assert response.status == 400 and answer["error"] and answer["remedy"]


def test_ids_that_name_nothing_find_nothing(url):
    for question in (
        "top-down?trail=4000000000,7",
        "hotspots?pin=thread=99",
        "stacks-from-leaves?pin=function=99999999999",
    ):
        assert json.loads(request(f"{url}api/report/{question}").body)["rows"] == []
    far = "timeline/rows?first-row=18446744073709551615&time-filter=999999998:&columns=4096"
    assert json.loads(request(f"{url}api/{far}").body)["rows"] == []


def test_a_result_that_has_changed_is_read_again(url, result, replay):
    shutil.copy(replay(Capture().run("main", 4)).path / "result.db", result.path)
    samples = []
    for route in ("api/report/summary", "api/result", "api/report/summary"):
        samples.append(json.loads(request(url + route).body).get("samples"))
    assert samples == [10, None, 4]


def test_ending_the_server_ends_its_collection(attune, folder):
    with attune.start("gui", "--no-open") as server:
        words = [("word", word) for word in ("sh", "-c", "echo $$ > pid; exec sleep 100")]
        url = server.stdout.readline().strip()
        start = f"{url}api/collection/start?analysis=hotspots&{urlencode(words)}"
        assert request(start, "POST").status == 200
        wait_until(lambda: (folder / "pid").exists() and (folder / "pid").read_text())
        assert b"stop it first" in request(start, "POST").body
        server.terminate()
    assert server.returncode == 0 and not is_alive(int((folder / "pid").read_text()))
    assert Result(attune, folder / "r000hs").summary["end_reason"] == "stopped"


def test_the_browsers_command_line_is_of_no_use_to_others(root_attune, folder):
    (folder / "xdg-open").write_text('#!/bin/sh\necho "$1" > "$0.tmp"; mv "$0.tmp" "$0.given"\n')
    (folder / "xdg-open").chmod(0o755)
    root_attune.environment |= {"DISPLAY": ":none", "PATH": f"{folder}:{os.environ['PATH']}"}
    with root_attune.start("gui") as server:
        try:
            url = server.stdout.readline().strip()
            wait_until((folder / "xdg-open.given").exists)
            given = (folder / "xdg-open.given").read_text().strip()
            assert given != url and request(given).headers["Location"] == urlsplit(url).path
            ask = "; ".join(
                [
                    "from http.client import HTTPConnection as Connection",
                    f"it = Connection({urlsplit(url).netloc!r})",
                    f"it.request('GET', {urlsplit(given).path!r})",
                    "print(it.getresponse().status)",
                ]
            )
            assert run_tool(*AS_PLAIN_USER, "/usr/bin/python3", "-c", ask).strip() == "403"
        finally:
            server.terminate()


def test_refusals_at_the_start(attune):
    assert "absent" in attune.refusal("gui", "-r", "absent", status=1)
    assert "65535" in attune.refusal("gui", "--port", "70000", status=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in attune.refusal("gui", "--port", str(taken.getsockname()[1]), status=1)
