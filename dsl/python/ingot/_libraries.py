"""Tells Ingot where pip has put the libraries that it loads when they are first needed."""

import importlib.util
from pathlib import Path

from ingot import _core

# NVIDIA's wheels for CUDA 12 have a folder each, and those for CUDA 13 share one.
_FOLDERS = {"scipy_openblas32": "lib", "nvidia": "*/lib"}


def announce() -> None:
    for package, pattern in _FOLDERS.items():
        spec = importlib.util.find_spec(package)
        for root in (spec and spec.submodule_search_locations) or ():
            for folder in sorted(Path(root).glob(pattern)):
                _core.add_library_folder(str(folder))
