"""A debuginfod server on the loopback interface, which notes what it is asked."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


@dataclass
class Debuginfod:
    url: str = ""
    files: dict[str, bytes] = field(default_factory=dict)  # by the path of their URL
    requests: list[str] = field(default_factory=list)


@contextmanager
def serve_debuginfod() -> Iterator[Debuginfod]:
    mock = Debuginfod()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = unquote(self.path)
            mock.requests.append(path)
            contents = mock.files.get(path, b"")
            self.send_response(200 if contents else 404)
            self.send_header("Content-Length", str(len(contents)))
            self.end_headers()
            self.wfile.write(contents)

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        mock.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield mock
        finally:
            server.shutdown()
            thread.join()
