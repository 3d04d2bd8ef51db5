"""Programs that Debian does not have."""

import shutil
import subprocess
from pathlib import Path


def install(scratch: Path, *packages: str) -> Path:
    """Gives their prefix."""
    if not shutil.which("micromamba"):
        raise SystemExit(f"{packages[0]} is taken from conda-forge: install micromamba")
    prefix = scratch / packages[0].replace("=", "")
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages], check=True
    )
    return prefix
