"""The .deb, installed by dpkg into a scratch root."""

from pathlib import Path

import pytest

from support.installation import assert_finds_the_hot_line, files_under, make
from support.programs import run_tool


@pytest.fixture(scope="module")
def package(workspace: Path) -> Path:
    make("deb", f"DEB_DIR={workspace / 'packages'}")
    (built,) = (workspace / "packages").iterdir()
    return built


def packages_in(package: Path, field: str) -> set[str]:
    return {entry.split()[0] for entry in run_tool("dpkg-deb", "-f", package, field).split(",")}


def test_names_what_it_loads_and_what_it_contains(package: Path) -> None:
    depends = packages_in(package, "Depends")
    assert {"libc6", "libdw1", "libsqlite3-0", "libzstd1"} <= depends
    assert "libdebuginfod1" in packages_in(package, "Recommends") - depends
    contained = packages_in(package, "Built-Using")
    assert contained == {
        "elfutils",
        "glibc",
        "libbpf",
        "libiberty",
        "libpfm4",
        "zlib",
    }


def test_only_root_may_change_its_files(package: Path) -> None:
    listing = run_tool("dpkg-deb", "--contents", package).splitlines()
    kinds = {tuple(line.split()[:2]) for line in listing}
    assert kinds == {(mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--")}


def test_installs_profiles_and_purges(package: Path, folder: Path) -> None:
    root = folder / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    # The libraries are the machine's, of which the scratch root's database knows nothing.
    forced = "--force-depends,not-root,bad-path"
    dpkg = ["dpkg", f"--root={root}", "--log=/dev/null", forced]

    run_tool(*dpkg, "--install", package)
    documents = {"share/doc/attune/copyright", "share/man/man1/attune.1.gz"}
    assert documents <= files_under(root / "usr")
    version = run_tool("dpkg-deb", "-f", package, "Version").strip()
    assert version in run_tool(root / "usr/bin/attune", "--version").split()
    assert_finds_the_hot_line(root / "usr/bin/attune", folder)

    run_tool(*dpkg, "--purge", "attune")
    assert not files_under(root / "usr")
