"""Stored pickles name this function, so its name and parameters stay as they are."""

from ingot._core import Array, Device, DType, from_bytes


def rebuild_array(data: bytes, shape: tuple[int, ...], dtype: str, device: str) -> Array:
    """From the elements in row-major order, little-endian."""
    return from_bytes(data, shape, DType[dtype], Device(device))
