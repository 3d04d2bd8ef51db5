"""Programs that Debian does not have."""

import shutil
from functools import cache

from support.programs import run_tool


@cache
def install(workspace, *packages, platform=None):
    """Gives their prefix, which any user can read."""
    assert shutil.which(
        "micromamba"
    ), f"this rig takes {packages[0]} from conda-forge: install micromamba"
    prefix = workspace / (packages[0].replace("=", "").rstrip(".*") + (platform or ""))
    place = ["--root-prefix", workspace / "conda", "-p", prefix]
    place += ["--platform", platform, "--no-deps"] if platform else []
    run_tool("micromamba", "create", "-qy", *place, "-c", "conda-forge", *packages)
    return prefix
