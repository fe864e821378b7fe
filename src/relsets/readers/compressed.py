"""Compressed streams and zip members, with a limit on the compression ratio."""

import bz2
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from relsets.errors import InputError, LimitError

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
MAX_COMPRESSION_RATIO = 200  # prose has a ratio of about 3, and markup of about 20
RATIO_EXEMPT_BYTES = 2_000_000  # output up to this size is accepted at any ratio
MAX_ZIP_MEMBERS = 100_000
RATIO_LIMIT_MESSAGE = f"expands past the limit of {MAX_COMPRESSION_RATIO} times its compressed size"
MAGIC_BYTE_COUNT = 10
DECOMPRESSION_ERRORS = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)

# Input that is read but not yet consumed counts towards the permitted output, so it must be small.
_INPUT_CHUNK_BYTES = RATIO_EXEMPT_BYTES // MAX_COMPRESSION_RATIO
_OUTPUT_BUFFER_BYTES = 2**16
_ZIP_ENCRYPTED_FLAG = 1
# Reddit's dumps are written with `zstd --long=31`, which the default window limit refuses.
_ZSTD_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_DECOMPRESSOR_FACTORIES: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": lambda: zlib.decompressobj(wbits=zlib.MAX_WBITS | 16),
    rb"BZh\d1AY&SY": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\x00": lzma.LZMADecompressor,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda: zstd.ZstdDecompressor(
        options=_ZSTD_OPTIONS
    ),
}


def exceeds_ratio_limit(compressed_size: float, decompressed_size: int) -> bool:
    return decompressed_size > max(RATIO_EXEMPT_BYTES, MAX_COMPRESSION_RATIO * compressed_size)


def open_decompressed(file: IO[bytes], location: str, outer_ratio: float = 1) -> IO[bytes]:
    """Return the decompressed content of `file`, or `file` itself if it is not compressed.

    `outer_ratio` is the compression ratio of the archive member that holds `file`.
    """
    magic = file.read(MAGIC_BYTE_COUNT)
    file.seek(0)
    for pattern, create_decompressor in _DECOMPRESSOR_FACTORIES.items():
        if re.match(pattern, magic):
            stream = _RatioLimitedReader(file, create_decompressor, location, outer_ratio)
            return io.BufferedReader(stream, _OUTPUT_BUFFER_BYTES)
    return file


def _decompress_chunks(file: IO[bytes], create_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Yield the output of concatenated streams.

    `gzip.GzipFile` is not used: it reads 128 KB ahead, which would permit 26 MB at any ratio.
    """
    data = b""
    while data := data or file.read(_INPUT_CHUNK_BYTES):
        if not (data := data.lstrip(b"\0")):  # padding after a stream
            continue
        decompressor = create_decompressor()
        while True:
            output = decompressor.decompress(data, _OUTPUT_BUFFER_BYTES)
            if output:
                yield output
            if decompressor.eof:
                break
            data = getattr(decompressor, "unconsumed_tail", b"")  # only zlib returns its input
            if not output and not data and not (data := file.read(_INPUT_CHUNK_BYTES)):
                raise EOFError("compressed file ended before the end-of-stream marker")
        data = decompressor.unused_data


class _RatioLimitedReader(io.RawIOBase):
    """Raises `LimitError` as soon as the output exceeds the ratio limit for the consumed input."""

    def __init__(
        self,
        compressed: IO[bytes],
        create_decompressor: Callable[[], Any],
        location: str,
        outer_ratio: float,
    ) -> None:
        self._compressed, self._create_decompressor = compressed, create_decompressor
        self._location, self._outer_ratio = location, outer_ratio
        self._rewind_stream()

    def _rewind_stream(self) -> None:
        self._compressed.seek(0)
        self._chunks = _decompress_chunks(self._compressed, self._create_decompressor)
        self._pending, self._position = b"", 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        while whence == os.SEEK_END and self.read(_OUTPUT_BUFFER_BYTES):
            pass
        target = offset if whence == os.SEEK_SET else self._position + offset
        if target < self._position:
            self._rewind_stream()
        while self._position < target and self.read(
            min(target - self._position, _OUTPUT_BUFFER_BYTES)
        ):
            pass
        return self._position

    def readinto(self, buffer: Any) -> int:
        chunk = self._pending or next(self._chunks, b"")
        size = min(len(buffer), len(chunk))
        buffer[:size], self._pending = chunk[:size], chunk[size:]
        self._position += size
        if exceeds_ratio_limit(self._compressed.tell() / self._outer_ratio, self._position):
            raise LimitError(f"{self._location} {RATIO_LIMIT_MESSAGE}; decompress it first")
        return size


class ZipMember(Path):
    """The path `export.zip/posts.csv`. Every reader accepts it while the archive is open."""

    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo

    def with_segments(self, *segments: Any) -> Any:
        return Path(*segments)

    def open_member(self) -> IO[bytes]:
        if self.entry.flag_bits & _ZIP_ENCRYPTED_FLAG:
            raise InputError(f"cannot read {self}: it has a password")
        try:
            return self.archive.open(self.entry)
        except NotImplementedError:
            raise InputError(f"cannot read {self}: unsupported compression method") from None

    @property
    def compression_ratio(self) -> float:
        return max(self.entry.file_size / max(self.entry.compress_size, 1), 1)


@contextmanager
def open_zip_members(file: IO[bytes], path: Path) -> Iterator[list[ZipMember]]:
    """Yield the files of a zip archive in name order. Nothing is extracted to disk."""
    with zipfile.ZipFile(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if len(entries) > MAX_ZIP_MEMBERS:
            raise LimitError(f"{path} is over the limit of {MAX_ZIP_MEMBERS:,} files an archive")
        # zipfile never returns more than a member's declared size.
        if exceeds_ratio_limit(file.seek(0, os.SEEK_END), sum(e.file_size for e in entries)):
            raise LimitError(f"{path} {RATIO_LIMIT_MESSAGE}; decompress it first")
        members = []
        for entry in sorted(entries, key=lambda entry: entry.filename):
            parts = (part for part in re.split(r"[/\\]", entry.filename) if part != "..")
            member = ZipMember(path, *parts)
            member.archive, member.entry = archive, entry
            members.append(member)
        yield members
