"""pip's build backend: Bazel builds the extension, and auditwheel adds its libraries."""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NAME = f"{PROJECT['name']}-{PROJECT['version']}"


def _metadata() -> str:
    lines = [f"Requires-Dist: {each}\n" for each in PROJECT["dependencies"]]
    for extra, packages in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}\n")
        lines += [f'Requires-Dist: {each}; extra == "{extra}"\n' for each in packages]
    return (
        f"Metadata-Version: 2.1\nName: {PROJECT['name']}\nVersion: {PROJECT['version']}\n"
        f"Summary: {PROJECT['description']}\nRequires-Python: {PROJECT['requires-python']}\n"
    ) + "".join(lines)


def _build_extension(work: Path, target: Path) -> None:
    """In a Bazel of its own, which leaves the checkout and its server alone."""
    bazel = [str(ROOT / "tools/dev"), "bazel", "--batch", f"--output_base={work}/bazel"]
    subprocess.run(
        [*bazel, "build", f"--symlink_prefix={work}/link-", "//tools/wheel:_core.so"],
        env=os.environ | {"INGOT_PYTHON": sys.executable},
        check=True,
    )
    subprocess.run(
        ["llvm-strip-22", work / "link-bin/tools/wheel/_core.so", "-o", target], check=True
    )


def _describe(folder: Path) -> None:
    folder.mkdir()
    tag = f"cp{sys.version_info.major}{sys.version_info.minor}"
    (folder / "METADATA").write_text(_metadata())
    (folder / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: ingot\nRoot-Is-Purelib: false\n"
        f"Tag: {tag}-{tag}-linux_x86_64\n"
    )
    scripts = "".join(f"{name} = {entry}\n" for name, entry in PROJECT["scripts"].items())
    (folder / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")
    subprocess.run(
        [ROOT / "tools/install/notices.sh", folder / "licenses", "--bundled"], check=True
    )
    nanobind = next(d for d in map(Path, sys.path) for d in d.glob("nanobind-*.dist-info"))
    shutil.copy(next(nanobind.rglob("LICENSE*")), folder / "licenses/nanobind")


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        tree = work / NAME
        shutil.copytree(
            ROOT / "dsl/python/ingot", tree / "ingot", ignore=shutil.ignore_patterns("__pycache__")
        )
        _build_extension(work, tree / "ingot/_core.so")
        _describe(tree / f"{NAME}.dist-info")
        subprocess.run([sys.executable, "-m", "wheel", "pack", tree, "-d", work], check=True)
        # Renamed copies of the libraries, so that they cannot meet those of another package.
        repair = [sys.executable, "-m", "auditwheel", "repair", "--zip-compression-level=3"]
        subprocess.run([*repair, next(work.glob("*.whl")), "-w", work / "repaired"], check=True)
        wheel = next((work / "repaired").iterdir())
        shutil.copy(wheel, wheel_directory)
        return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    files = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    path = Path(sdist_directory) / f"{NAME}.tar.gz"
    with tarfile.open(path, "w:gz") as archive, tempfile.NamedTemporaryFile("w") as info:
        for file in files.split("\0")[:-1]:
            archive.add(ROOT / file, f"{NAME}/{file}")
        print(_metadata(), end="", file=info, flush=True)
        archive.add(info.name, f"{NAME}/PKG-INFO")
    return path.name
