"""Hold the C sources to the layers of docs/architecture.md. Usage: check_includes.py src"""

import posixpath
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

FOUNDATION = ("base", "model")

# A layer may include the foundation, the layers listed for it and whatever those may include.
LAYERS: dict[str, tuple[str, ...]] = {
    "base": (),
    "model": (),
    "capture": (),
    "binary": (),
    "unwind": ("binary",),
    "engines": (),
    "runtimes": ("unwind", "binary"),
    "probes": ("unwind",),
    "agent": ("unwind",),
    "collector": ("engines", "runtimes", "probes", "unwind", "binary", "capture"),
    "windows": ("collector",),
    "targets": ("capture",),
    "symbols": ("binary",),
    "store": (),
    "import": ("capture", "collector", "engines", "symbols"),
    "ingest": ("capture", "symbols", "store"),
    "query": ("store", "symbols"),
    "analyses": ("query",),
    "reports": ("analyses", "query"),
    "run": ("targets", "ingest", "analyses"),
    "server": ("reports", "run"),
    "cli": ("server", "import"),
}

# Libraries that one layer hides from all the others.
LIBRARY_OWNERS = {
    "sqlite3*.h": "store",
    "Zydis/*": "symbols",
    "capstone/*": "symbols",
    "perfmon/*": "engines",
    "zip.h": "symbols",
    "microhttpd.h": "server",
    "elfutils/libdw*.h": "symbols",
    "elfutils/debuginfod.h": "symbols",
}

GENERATED = "*.pb-c.h"
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def allowed_layers(layer: str) -> set[str]:
    if layer == "base":
        return {"base"}
    return {layer, *FOUNDATION}.union(*map(allowed_layers, LAYERS[layer]))


def objection(layer: str, header: str, is_quoted: bool) -> str | None:
    for pattern, owner in LIBRARY_OWNERS.items():
        if fnmatch(header, pattern) and layer != owner:
            return f"only {owner}/ may include {header}"
    target = posixpath.normpath(header).split("/")[0]
    if target not in LAYERS and not fnmatch(header, GENERATED):
        is_ours = is_quoted or target == ".."
        return f"name {header} by its path from src/" if is_ours else None
    if target in LAYERS and target not in allowed_layers(layer):
        return f"{layer}/ may not include {header}"
    return None


def findings(root: Path) -> Iterator[str]:
    for path in sorted(root.rglob("*.[ch]")):
        layer = path.relative_to(root).parts[0]
        if layer not in LAYERS:
            yield f"{path}: is in none of the layers that {Path(__file__).name} lists"
            continue
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            include = INCLUDE.match(line)
            if include and (reason := objection(layer, include[2], include[1] == '"')):
                yield f"{path}:{number}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(findings(Path(sys.argv[1]))) or None)
