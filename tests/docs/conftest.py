"""An installed Ingot, and for each page a folder with the files that examples read."""

import os
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest
from manual import ROOT

pytest_report_teststatus = runpy.run_path(ROOT / "tests/dsl/python/conftest.py")[
    "pytest_report_teststatus"
]


def grey_jpeg():
    """8x8 pixels: one block whose coefficients are all 0, in Huffman tables of one code."""

    def segment(marker, *body):
        return bytes([0xFF, marker, 0, len(body) + 2, *body])

    tables = [segment(0xC4, kind, 1, *[0] * 16) for kind in (0x00, 0x10)]
    frame = segment(0xDB, 0, *[1] * 64) + segment(0xC0, 8, 0, 8, 0, 8, 1, 1, 0x11, 0)
    scan = segment(0xDA, 1, 1, 0, 0, 63, 0)
    return b"".join([b"\xff\xd8", frame, *tables, scan, b"\x3f\xff\xd9"])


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
    (tmp_path / "photo.jpg").write_bytes(grey_jpeg())
    return tmp_path
