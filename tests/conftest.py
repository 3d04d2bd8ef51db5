"""Fixtures of the end-to-end tests. ATTUNE_BUILD names the build folder; the default is build."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from bench.chromium import chromium, serving
from support import dotnet as dotnets
from support import interpreters, java
from support.attune import Attune
from support.capture import Replayer
from support.combinations import is_heavy_variant, out_of_turn
from support.installation import BUILD
from support.page import Page
from support.processes import AS_PLAIN_USER, NOBODY, attune_for_engine, own_process, wait_until
from support.programs import Programs, run_tool
from support.repeats import pytest_runtest_protocol, pytest_terminal_summary  # noqa: F401

# These are about statistics, the page or the package.
UNSANITIZED = {"test_accuracy", "test_gui", "test_gui_events", "test_packaging"}
# Without these, `make test` takes a few minutes.
THOROUGH = """annotations dotnet_faults faults gui_collecting gui_events gui_timeline import_perf
    java_reports java_waits jobs monitors remote""".split()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "heavy: slow, so it runs with the rigs")
    config.addinivalue_line("markers", "thorough: it runs with the rigs, and under the sanitizers")
    config.addinivalue_line("markers", "safety: of harm to the target, which chance never excuses")
    config.addinivalue_line("markers", "sanitized: a rig that also runs under the sanitizers")
    config.addinivalue_line("markers", "unsanitized: other tests take its C code through those")


def pytest_itemcollected(item: pytest.Item) -> None:
    if item.path.parent.name == "rigs":
        item.add_marker("heavy")
    if item.path.stem.removeprefix("test_") in THOROUGH:
        item.add_marker("thorough")
    if item.path.stem in UNSANITIZED:
        item.add_marker("unsanitized")


@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]):
    takes_turns = not os.environ.get("ATTUNE_EVERY_ENGINE")
    if takes_turns:
        for item in out_of_turn(item for item in items if not item.get_closest_marker("heavy")):
            item.add_marker("thorough")
    yield  # -m selects here
    if takes_turns:
        is_sanitized = "ASAN_OPTIONS" in os.environ
        dropped = set(out_of_turn(x for x in items if is_sanitized or is_heavy_variant(x)))
        items[:] = [item for item in items if item not in dropped]
        config.hook.pytest_deselected(items=list(dropped))


@pytest.fixture(scope="session")
def workspace() -> Iterator[Path]:
    """Stands in for pytest's own temporary folder, which no other user may enter."""
    with tempfile.TemporaryDirectory(prefix="attune-tests-") as name:
        os.chmod(name, 0o755)
        previous = os.umask(0o022)
        yield Path(name).resolve()
        os.umask(previous)


@pytest.fixture
def folder(workspace: Path) -> Path:
    """An empty folder, in which this test's attune runs."""
    path = Path(tempfile.mkdtemp(dir=workspace))
    path.chmod(0o755)
    return path


@pytest.fixture(scope="session")
def programs(workspace: Path) -> Programs:
    return Programs(workspace / "programs")


@pytest.fixture
def attune(folder: Path) -> Attune:
    """As whoever runs the tests."""
    return Attune([BUILD / "attune"], folder)


@pytest.fixture
def root_attune(attune: Attune) -> Attune:
    if os.geteuid() != 0:
        if os.environ.get("CI"):
            pytest.fail("CI must run the tests as root")
        pytest.skip("needs root")
    return attune


@pytest.fixture(scope="session")
def public_build(workspace: Path) -> Path:
    """The two programs and the agents, where any user can run them."""
    copy = workspace / "bin"
    copy.mkdir()
    for name in ("attune", "attune-collect", *(path.name for path in BUILD.glob("libattune-*.so"))):
        shutil.copyfile(BUILD / name, copy / name)
        (copy / name).chmod(0o755)
    return copy


@pytest.fixture
def plain_attune(attune: Attune, folder: Path, public_build: Path) -> Attune:
    """As a user without privileges."""
    if os.geteuid() != 0:
        return attune
    os.chown(folder, NOBODY, NOBODY)
    return Attune([*AS_PLAIN_USER, public_build / "attune"], folder)


@pytest.fixture(scope="session")
def replayer(workspace: Path) -> Replayer:
    return Replayer(BUILD / "attune", workspace / "replayer")


@pytest.fixture
def replay(replayer: Replayer, folder: Path):
    """Turns a Capture into a Result."""
    return lambda capture: replayer.result(capture, Path(tempfile.mkdtemp(dir=folder)))


@pytest.fixture(params=["bpf", "perf", "ptrace"])
def each_engine(request: pytest.FixtureRequest, attune: Attune) -> str:
    """Runs the test once for each engine, which `attune` then collects with."""
    if request.param == "bpf":
        request.getfixturevalue("root_attune")
    attune.engine = request.param
    return request.param


@pytest.fixture(params=["bpf", "ptrace"])
def script_engine(request: pytest.FixtureRequest, root_attune: Attune) -> str:
    """The same, for those that read the frames of scripts."""
    root_attune.engine = request.param
    return request.param


@pytest.fixture(params=["perf", "ptrace"])
def each_plain_engine(request: pytest.FixtureRequest, plain_attune: Attune) -> str:
    plain_attune.engine = request.param
    return request.param


@pytest.fixture(params=["bpf", "perf", "ptrace"])
def threading(request: pytest.FixtureRequest) -> Attune:
    """Collects waits: as root on the bpf engine, and as a plain user on the others."""
    return attune_for_engine(request, "threading")


@pytest.fixture(scope="session")
def jdk(workspace: Path) -> java.Jdk:
    return java.install(workspace, java.DEBIAN_VERSION)


@pytest.fixture(
    params=[
        java.DEBIAN_VERSION,
        *(pytest.param(version, marks=pytest.mark.heavy) for version in java.OTHER_VERSIONS),
    ]
)
def each_jdk(request: pytest.FixtureRequest, workspace: Path) -> java.Jdk:
    return java.install(workspace, request.param)


@pytest.fixture(scope="session")
def dotnet(workspace: Path) -> dotnets.Dotnet:
    return dotnets.install(workspace, dotnets.SDK_VERSION)


@pytest.fixture(params=dotnets.VERSIONS)
def each_dotnet(request: pytest.FixtureRequest, workspace: Path) -> dotnets.Dotnet:
    return dotnets.install(workspace, request.param)


@pytest.fixture
def python(workspace: Path) -> interpreters.Interpreter:
    return interpreters.python(workspace, interpreters.DEBIAN_PYTHON)


@pytest.fixture(
    params=[
        interpreters.DEBIAN_PYTHON,
        *(pytest.param(version, marks=pytest.mark.heavy) for version in interpreters.OTHER_PYTHONS),
    ]
)
def each_python(request: pytest.FixtureRequest, workspace: Path) -> interpreters.Interpreter:
    return interpreters.python(workspace, request.param)


@pytest.fixture
def own_processes():
    """Starts processes for attune to attach to, and ends them."""
    with ExitStack() as stack:
        yield lambda *command, **options: stack.enter_context(own_process(*command, **options))


@pytest.fixture
def server(own_processes, programs):
    """Uses 0.3 s of CPU time in each round."""
    return own_processes(programs.build("lives.c"), "serves").wait_until_ready()


@pytest.fixture
def counted(programs):
    return programs.build("counted.c")


@pytest.fixture
def cgroup(root_attune, folder):
    """Comes before `own_processes` in a test's arguments, so that it is empty at the end."""
    mount = run_tool("findmnt", "--noheadings", "--first-only", "-t", "cgroup2", "-o", "TARGET")
    own = Path("/proc/self/cgroup").read_text().split("0::/")[1].strip()
    path = Path(mount.strip(), own, f"attune-test-{folder.name}")
    (path / "below").mkdir(parents=True)
    yield path
    wait_until(lambda: "populated 0" in (path / "cgroup.events").read_text())
    (path / "below").rmdir()
    path.rmdir()


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def serve(attune: Attune):
    """Starts `attune gui` in the test's folder, and gives its address."""
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(
            serving([*attune.command, "gui", "--no-open", *options], attune.folder)
        )


@pytest.fixture
def show(browser, serve):
    """Opens a result, a file, or the list of results. The browser must have no complaint."""
    pages = []

    def open_page(shown=None):
        url = (
            shown.as_uri()
            if isinstance(shown, Path)
            else serve(*(["-r", shown.path] if shown else []))
        )
        pages.append(Page(browser, url))
        return pages[-1]

    yield open_page
    complaints = pages[-1].complaints() if pages else []
    browser.get("about:blank")
    assert not complaints
