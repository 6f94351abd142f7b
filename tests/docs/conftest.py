"""An installed Ingot, and for each page a folder with the files that examples read."""

import os
import runpy
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from manual import ROOT

pytest_report_teststatus = runpy.run_path(ROOT / "tests/dsl/python/conftest.py")[
    "pytest_report_teststatus"
]


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    prefix = home / ".local"
    subprocess.run(
        [ROOT / "tools/install/copy.sh", Path("tools/install/prefix"), prefix], check=True
    )
    os.environ["HOME"] = str(home)
    os.environ["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    os.environ["PKG_CONFIG_PATH"] = f"{prefix}/lib/pkgconfig"
    return home


@pytest.fixture
def folder(tmp_path):
    np.save(tmp_path / "signal.npy", np.linspace(-2, 2, 5, dtype=np.float32))
    cv2.imwrite(tmp_path / "photo.jpg", np.arange(192, dtype=np.uint8).reshape(8, 8, 3))
    return tmp_path
