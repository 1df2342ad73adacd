#!/usr/bin/env python3
"""Builds rootfence once, and packs it as a Python wheel, as npm packages and as an archive, each with a checksum.

Needs Python 3.11, Rust, maturin and npm. Publishes nothing.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CRATE: dict[str, Any] = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
DOCUMENTS = ["README.md", "LICENSE"]


class Platform(NamedTuple):
    """A system and a processor, as Node.js names them."""

    system: str
    processor: str

    def package(self) -> str:
        return f"rootfence-{self.system}-{self.processor}"

    def program(self) -> str:
        return "rootfence.exe" if self.system == "win32" else "rootfence"


PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("linux", "x64"),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64"),
    "x86_64-apple-darwin": Platform("darwin", "x64"),
    "aarch64-apple-darwin": Platform("darwin", "arm64"),
    "x86_64-pc-windows-msvc": Platform("win32", "x64"),
}


def run(program: str | Path, *arguments: str | Path, environment: dict[str, str] | None = None) -> bytes:
    """What the program prints. Its progress and errors go to the terminal."""
    found = shutil.which(program) or sys.exit(f"{program} isn't on the PATH; docs/releasing.md lists what is needed")
    done = subprocess.run([found, *arguments], cwd=ROOT, env={**os.environ, **(environment or {})}, stdout=subprocess.PIPE)
    return done.stdout if done.returncode == 0 else sys.exit(f"{program} failed with status {done.returncode}")


def build_wheel(target: str, host: str, out: Path) -> Path:
    options = [] if target == host else ["--target", target]
    if PLATFORMS[target].system == "linux":
        # The binary is static, so it runs whatever glibc is installed. `check_static` takes the place of maturin's audit.
        options += ["--auditwheel", "skip", "--compatibility", "manylinux_2_17"]
    without_runtime = {"RUSTFLAGS": "-C target-feature=+crt-static"} if target.endswith("msvc") else None
    run("maturin", "build", "--release", "--out", out, *options, environment=without_runtime)
    return next(out.glob("*.whl"))


def binary_from(wheel: Path, platform: Platform, folder: Path) -> Path:
    with zipfile.ZipFile(wheel) as archive:
        name = next(name for name in archive.namelist() if name.endswith(f"/scripts/{platform.program()}"))
        binary = Path(archive.extract(name, folder))
    binary.chmod(0o755)
    return binary


def check_static(binary: Path) -> None:
    if b"INTERP" in run("readelf", "--program-headers", binary):
        sys.exit("the binary is linked dynamically; build on the target's own processor, with glibc's libc.a installed")


def with_documents(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for document in DOCUMENTS:
        shutil.copy(ROOT / document, folder)
    return folder


def pack_archive(binary: Path, target: str, host: str, work: Path, out: Path) -> None:
    folder = with_documents(work / f"rootfence-{CRATE['version']}-{target}")
    shutil.copy(binary, folder)
    if target == host:
        (folder / "rootfence.1").write_bytes(run(binary, "man"))
        for shell in ["bash", "zsh", "fish"]:
            (folder / f"rootfence.{shell}").write_bytes(run(binary, "completions", shell))
    shutil.make_archive(str(out / folder.name), "zip" if PLATFORMS[target].system == "win32" else "gztar", work, folder.name)


def pack_npm(folder: Path, manifest: dict[str, Any], out: Path) -> None:
    shared = {key: CRATE[key] for key in ["version", "description", "license"]}
    (with_documents(folder) / "package.json").write_text(json.dumps({**shared, **manifest}, indent=2) + "\n", encoding="utf-8")
    run("npm", "pack", "--silent", "--pack-destination", out, folder)


def pack_npm_binary(binary: Path, platform: Platform, work: Path, out: Path) -> None:
    folder = work / platform.package()
    (folder / "bin").mkdir(parents=True)
    shutil.copy(binary, folder / "bin")
    # Yarn would otherwise keep the binary in a zip file.
    manifest = {"name": platform.package(), "os": [platform.system], "cpu": [platform.processor], "preferUnplugged": True}
    pack_npm(folder, manifest, out)


def pack_npm_launcher(work: Path, out: Path) -> None:
    folder = shutil.copytree(ROOT / "packaging/npm", work / "launcher")
    manifest = {
        "name": "rootfence",
        "keywords": CRATE["keywords"],
        "bin": {"rootfence": "rootfence"},
        "scripts": {"postinstall": "node postinstall.cjs"},
        "optionalDependencies": {platform.package(): CRATE["version"] for platform in PLATFORMS.values()},
    }
    pack_npm(folder, manifest, out)


def main() -> None:
    host = run("rustc", "--print", "host-tuple").decode().strip()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=PLATFORMS, default=host, required=host not in PLATFORMS, help="default: this machine")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist")
    arguments = parser.parse_args()
    target, platform = arguments.target, PLATFORMS[arguments.target]

    with tempfile.TemporaryDirectory() as temporary:
        work, packed = Path(temporary), Path(temporary, "packed")
        binary = binary_from(build_wheel(target, host, packed), platform, work / "wheel")
        if platform.system == "linux":
            check_static(binary)
        pack_archive(binary, target, host, work, packed)
        pack_npm_binary(binary, platform, work, packed)
        pack_npm_launcher(work, packed)

        arguments.out.mkdir(parents=True, exist_ok=True)
        for file in sorted(packed.iterdir()):
            checksum = f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n"
            (arguments.out / f"{file.name}.sha256").write_bytes(checksum.encode())
            print(shutil.copy(file, arguments.out))


if __name__ == "__main__":
    main()
