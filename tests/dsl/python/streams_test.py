"""Arrays to and from PyTorch on a real GPU, while its own stream is busy."""

import os

import pytest

import ingot as ig

SIZE = 1 << 24
# About 50 ms, in the GPU's cycles: any missing wait loses the race.
DELAY = 100_000_000


@pytest.fixture
def torch():
    library = pytest.importorskip("torch", reason="torch is not installed")
    if not library.cuda.is_available() or os.getenv("INGOT_TEST_DEVICES", "cuda") == "cpu":
        pytest.skip("PyTorch has no GPU")
    return library


def slow_sevens():
    """An array that Ingot's stream will be busy with for some milliseconds."""
    x = ig.zeros(SIZE, dtype=ig.float32, device="cuda")
    for _ in range(448):
        x = ig.eval(x + 1 / 64)
    return x


@pytest.mark.parametrize("take", [ig.from_dlpack, ig.asarray, ig.borrow])
def test_ingot_waits_for_what_another_stream_is_writing(torch, take):
    for value in (1, 2):
        with torch.cuda.stream(torch.cuda.Stream()):
            theirs = torch.zeros(SIZE, device="cuda")
            torch.cuda._sleep(DELAY)
            theirs += value
            ours = take(theirs)
            assert str(ours.device) == "cuda:0"
            assert int(ig.sum(ours == value)) == SIZE


@pytest.mark.parametrize("copy", [None, False])
@pytest.mark.parametrize("own_stream", [True, False])
def test_another_stream_waits_for_what_ingot_is_writing(torch, copy, own_stream):
    for _ in range(2):
        with torch.cuda.stream(torch.cuda.Stream() if own_stream else None):
            theirs = torch.from_dlpack(slow_sevens(), copy=copy)
            assert theirs.is_cuda
            assert int((theirs == 7).sum()) == SIZE


@pytest.mark.parametrize("copy", [None, False])
def test_memory_is_not_reused_while_another_stream_may_read_it(torch, copy):
    for _ in range(2):
        with torch.cuda.stream(torch.cuda.Stream()):
            theirs = torch.from_dlpack(slow_sevens(), copy=copy)
            torch.cuda._sleep(DELAY)
            count = (theirs == 7).sum()
            del theirs
            others = [ig.eval(ig.full(SIZE, 3.0, dtype=ig.float32, device="cuda")) for _ in "abcd"]
            assert int(count) == SIZE
            assert float(ig.min(others[0])) == 3


def test_a_copy_does_not_see_what_another_stream_writes_later(torch):
    for _ in range(2):
        with torch.cuda.stream(torch.cuda.Stream()):
            theirs = torch.ones(SIZE, device="cuda")
            slow_sevens()
            ours = ig.from_dlpack(theirs)
            theirs.zero_()
            assert int(ig.sum(ours == 1)) == SIZE
