"""Ingot's arrays as chunks, on a local Dask cluster of processes."""

import os
import signal

import dask.array as da
import numpy as np
import pytest
from distributed import Client, futures_of, wait

import ingot as ig

MEBIBYTE = 1 << 20


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": 500 * MEBIBYTE}
    folder = str(tmp_path_factory.mktemp("spilled"))
    with Client(**options, dashboard_address=None, local_directory=folder) as client:
        yield client


def chunks(count, rows):
    return da.random.default_rng(1).random((count * rows, 1024), chunks=(rows, -1))


def launches(client):
    def count():
        import ingot

        return ingot.stats()["launches"]

    return sum(client.run(count).values())


def test_a_chain_is_one_kernel_for_each_chunk_and_is_done_in_its_task(client):
    x = chunks(6, 1024).map_blocks(ig.array).persist()
    wait(x)
    before = launches(client)
    y = (np.tanh(x * 2) + np.sqrt(x) - 1).persist()
    wait(y)
    assert launches(client) == before + 6
    sizes = client.nbytes([future.key for future in futures_of(y)], summary=False).values()
    assert all(0 <= size - 8 * MEBIBYTE < 1024 for size in sizes)
    assert isinstance(y.blocks[0].compute(), ig.Array)
    assert launches(client) == before + 6
    assert set(client.run(lambda: __import__("ingot").threads()).values()) == {1}


def test_a_stencil_agrees_with_numpys_chunks(client):
    def blur(x):
        return x.map_overlap(lambda u: np.roll(u, 1, 0) + np.roll(u, -1, 0) - u, 1, meta=x)

    x = chunks(4, 50)
    assert np.array_equal(blur(x.map_blocks(ig.array)).compute(), blur(x).compute())


def test_an_error_in_a_chunk_reaches_the_client(client):
    bad = client.submit(lambda: __import__("ingot").arange(5000)[np.arange(9000)] + 1)
    with pytest.raises(IndexError, match="out of range"):
        bad.result()
    assert bad.status == "error"


def test_data_beyond_the_memory_limit_and_a_killed_worker(client):
    x = chunks(80, 2048)
    expected = (2 * x + 1).sum().compute()
    y = (2 * x.map_blocks(ig.array) + 1).persist()
    wait(y, timeout=120)
    processes = client.run(os.getpid)
    assert sum(client.run(lambda dask_worker: len(dask_worker.data.slow)).values()) > 20
    assert np.isclose(float(y.sum().compute()), expected)
    assert client.run(os.getpid) == processes

    total = client.compute(y.sum())
    os.kill(min(processes.values()), signal.SIGKILL)
    assert np.isclose(float(total.result(timeout=120)), expected)


def test_a_size_computes_nothing_outside_a_worker():
    pending = ig.arange(10**12) * 2
    assert pending.__sizeof__() >= 8 * 10**12
