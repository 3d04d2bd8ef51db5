"""The .NET SDK and runtimes, and the scenes of tests/programs/dotnet."""

import json
import shutil
import struct
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support import conda
from support.installation import CHECKOUT
from support.programs import SOURCES, run_tool

SDK_VERSION = 10
VERSIONS = (SDK_VERSION, 8, 6)
SCENES = SOURCES / "dotnet"
SHOP = CHECKOUT / "bench/inputs/Shop.cs"
SCENE_SOURCES = sorted(set(SCENES.glob("*.cs")) - {SCENES / "Plugin.cs", SCENES / "Packer.cs"})
PLUGIN_PDBS = {"FromPath": "portable", "FromBytes": "embedded", "Collectible": "full"}
CORE, WEB = "Microsoft.NETCore.App", "Microsoft.AspNetCore.App"
# The machine may have no ICU.
INVARIANT = {"System.Globalization.Invariant": True}


@dataclass(frozen=True)
class Dotnet:
    version: int
    home: Path
    sdk_home: Path
    folder: Path

    @property
    def sdk(self):
        return next(self.sdk_home.glob("sdk/*/Roslyn")).parent

    def framework(self, name=CORE):
        return next((self.home / "shared" / name).iterdir())

    def command(self, scene, *arguments, folder=None):
        return [self.home / "dotnet", (folder or self.folder) / "Scenes.dll", scene, *arguments]

    def sdk_command(self, home):
        """It keeps its files in `home`, and makes no use of the network."""
        settings = [
            "DOTNET_CLI_TELEMETRY_OPTOUT",
            "DOTNET_NOLOGO",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT",
            "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE",
        ]
        quiet = [f"{name}=1" for name in settings] + ["DOTNET_GENERATE_ASPNET_CERTIFICATE=0"]
        return ["env", f"HOME={home}", *quiet, self.sdk_home / "dotnet"]

    def compiler(self, output, *sources, options=("-debug:portable",), frameworks=(CORE,)):
        """Against the runtime's own assemblies, since those to refer to are a package."""
        libraries = [
            f"-r:{path}" for name in frameworks for path in self.framework(name).glob("*.dll")
        ]
        compiler = ["env", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", self.sdk_home / "dotnet"]
        compiler += [
            self.sdk / "Roslyn/bincore/csc.dll",
            "-nologo",
            "-nostdlib",
            "-unsafe",
            "-optimize",
        ]
        return [
            *compiler,
            *libraries,
            f"-d:NET{self.version}",
            *options,
            f"-out:{output}",
            *sources,
        ]

    def compile(self, output, *sources, frameworks=(CORE,), **options):
        output.parent.mkdir(parents=True, exist_ok=True)
        run_tool(*self.compiler(output, *sources, frameworks=frameworks, **options))
        wanted = {"name": frameworks[-1], "version": f"{self.version}.0.0"}
        write_settings(output, framework=wanted)
        return output

    def copy_of_scenes(self, folder):
        return shutil.copytree(self.folder, folder / "copy")

    def publish(self, folder, bundle_options=None, has_runtime=True):
        """A program with a host of its own; with options, that is its one file."""
        program = self.copy_of_scenes(folder)
        if has_runtime:
            self._add_runtime(program)
        hosts = next(self.sdk_home.glob("packs/*.Host.*/*/runtimes/*/native"))
        host = hosts / ("singlefilehost" if bundle_options and has_runtime else "apphost")
        packer = [self.home / "dotnet", build_packer(self), host, program]
        if not bundle_options:
            run_tool(*packer)
            return program / "Scenes"
        run_tool(*packer, folder / "single", bundle_options)
        for name in ("libsplit.so", "Scenes.pdb"):
            shutil.copy(program / name, folder / "single")
        shutil.rmtree(program)
        return folder / "single/Scenes"

    def _add_runtime(self, program):
        shutil.copytree(self.framework(), program, dirs_exist_ok=True)
        shutil.copy(next(self.home.glob("host/fxr/*/libhostfxr.so")), program)
        included = [{"name": CORE, "version": self.framework().name}]
        write_settings(program / "Scenes.dll", includedFrameworks=included)
        parts = json.loads((program / f"{CORE}.deps.json").read_text())
        for library in parts["targets"][parts["runtimeTarget"]["name"]].values():
            library["runtime"]["Scenes.dll"] = {}
        (program / "Scenes.deps.json").write_text(json.dumps(parts))


def write_settings(program, **options):
    settings = {"runtimeOptions": options | {"configProperties": INVARIANT}}
    program.with_suffix(".runtimeconfig.json").write_text(json.dumps(settings))


def write_public_key(folder):
    """As a strong name has it: two headers, and an RSA key of 1024 bits."""
    key = struct.pack("<BBHI4sII", 6, 2, 0, 0x2400, b"RSA1", 1024, 65537) + bytes(range(128, 256))
    (folder / "key.snk").write_bytes(struct.pack("<III", 0x2400, 0x8004, len(key)) + key)
    return folder / "key.snk"


@cache
def build_packer(dotnet):
    library = dotnet.sdk / "Microsoft.NET.HostModel.dll"
    output = dotnet.folder.parent / "packer/Packer.dll"
    dotnet.compile(output, SCENES / "Packer.cs", options=[f"-r:{library}"])
    shutil.copy(library, output.parent)
    return output


@cache
def install(workspace, version):
    def home_of(*packages):
        return conda.install(workspace, *packages) / "lib/dotnet"

    sdk_home = home_of(f"dotnet-sdk={SDK_VERSION}", f"dotnet-aspnetcore={SDK_VERSION}")
    home = sdk_home if version == SDK_VERSION else home_of(f"dotnet-runtime={version}")
    dotnet = Dotnet(version, home, sdk_home, workspace / f"scenes{version}")
    dotnet.compile(dotnet.folder / "Scenes.dll", *SCENE_SOURCES)
    for name, pdb in PLUGIN_PDBS.items():
        options = ["-t:library", f"-debug:{pdb}"]
        run_tool(
            *dotnet.compiler(dotnet.folder / f"{name}.dll", SCENES / "Plugin.cs", options=options)
        )
    flags = ["-O2", "-g", "-shared", "-fPIC", "-fomit-frame-pointer"]
    run_tool("gcc", *flags, SCENES / "split.c", "-o", dotnet.folder / "libsplit.so")
    return dotnet
