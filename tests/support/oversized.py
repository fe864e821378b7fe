"""A file that exceeds each of the readers' limits."""

import bz2
import gzip
import json
import lzma
import zipfile
import zlib
from compression import zstd

import polars as pl
import xlsxwriter

from support import warc

MEGABYTE = 1_000_000
# A gzip file may have many members, which makes a large one quick to write.
GZIP_MEMBER = gzip.compress(b"a\n" * (MEGABYTE // 2))
COMPRESSORS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lambda data: lzma.compress(data, preset=0),
    ".zst": zstd.compress,
}

EXPECTED_MESSAGES = {
    "huge.html": "over the limit of 16 MB a document",
    "huge.md": "huge.md is over the limit of 16 MB a document",
    "huge.warc": "records left out: 1 over the limit of 16 MB a document",
    "deep.html": "nested deeper than the limit of 2,000 elements",
    "many.html": "over the limit of 500,000 elements a page",
    "deep.jsonl": "deep.jsonl, line 1: not valid JSON: Nested too deeply",
    "line.txt": "line.txt, line 2: longer than the limit of 16,000,000 characters",
    "line.csv": "line.csv, line 2: longer than the limit of 16,000,000 characters",
    "line.jsonl": "line.jsonl, line 2: longer than the limit of 16,000,000 characters",
    "wide.csv": "wide.csv, line 1: over the limit of 5,000 columns",
    "bomb.csv.gz": "bomb.csv.gz expands past the limit of 200 times its compressed size",
    **{
        f"rows.csv{suffix}": f"rows.csv{suffix} expands past the limit of 200 times"
        for suffix in COMPRESSORS
    },
    "bomb.zip": "bomb.zip expands past the limit of 200 times",
    "nested.zip": "nested.zip/a.txt.gz expands past the limit of 200 times",
    "objects.jsonl": "objects.jsonl, line 1: nested deeper than the limit of 32 objects",
    "path.jsonl": "path.jsonl, line 1: a path is longer than the limit of 1,000 characters",
    "members.zip": "members.zip is over the limit of 100,000 files an archive",
    "keys.jsonl": "keys.jsonl: over the limit of 5,000 columns",
    "sparse.jsonl": "4,000 distinct keys are over the limit of 50,000,000 cells",
    "envelope.json": "envelope.json, line 1: its lists of objects expand past the limit",
    "wide.parquet": "wide.parquet: over the limit of 5,000 columns",
    "field.parquet": "field.parquet, line 1: its fields are over the limit of 16 MB a document",
    "bomb.parquet.gz": "bomb.parquet.gz expands past the limit of 200 times",
    "bomb.warc.gz": "bomb.warc.gz expands past the limit of 200 times",
    "body.warc": "records left out: 1 over the limit of 16 MB a document",
    "bomb.xlsx": "bomb.xlsx expands past the limit of 200 times",
    "bomb.docx": "bomb.docx: it expands past the limit of 200 times",
    "bomb.pdf": "bomb.pdf: it unzips to over the limit of 50 MB",
    "huge.pdf": "huge.pdf: over the limit of 200 MB a Word or PDF file",
    "far.xlsx": "far.xlsx: a sheet reaches to XFD1048576, over the limit of 30,000,000 cells",
}


def write_sparse_file(path, start):
    """Write a 2 GB file, most of which takes no disk space."""
    with path.open("wb") as file:
        file.write(start + b"a " * (3 * MEGABYTE))
        file.truncate(2000 * MEGABYTE)


def write_oversized_files(directory):
    for name in ["huge.html", "huge.md", "huge.pdf", "line.txt", "line.csv"]:
        write_sparse_file(directory / name, b"text\n")
    write_sparse_file(directory / "line.jsonl", b'{"text": "a"}\n{"text": "' + b"a" * 17 * MEGABYTE)
    (directory / "huge.warc").write_bytes(
        warc.build_response("http://a.test/", b"a" * 17 * MEGABYTE)
    )
    (directory / "deep.html").write_text("<div>" * 100_000)
    (directory / "many.html").write_text("<p>a" * 3 * MEGABYTE)
    (directory / "deep.jsonl").write_text('{"text": ' + "[" * MEGABYTE)
    (directory / "wide.csv").write_text("a," * 100_000 + "text\n")
    for name in ["bomb.csv.gz", "bomb.parquet.gz"]:
        (directory / name).write_bytes(GZIP_MEMBER * 2000)
    for suffix, compress in COMPRESSORS.items():
        content = compress(b"text\n") + compress(b"a\n" * (MEGABYTE // 2)) * 2000
        (directory / f"rows.csv{suffix}").write_bytes(content)
    with zipfile.ZipFile(directory / "nested.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        # Each layer is within the limit, but their product is not.
        archive.writestr("a.txt.gz", gzip.compress(b"a\n" * 2000) * 20_000)
    (directory / "objects.jsonl").write_text('{"a":' * 100 + "1" + "}" * 100)
    (directory / "path.jsonl").write_text('{"' + "a" * MEGABYTE + '": {"b": 1}}')
    with zipfile.ZipFile(directory / "members.zip", "w") as archive:
        for number in range(100_001):
            archive.writestr(zipfile.ZipInfo(f"{number}.txt"), b"")
    for name, key_count in {"keys.jsonl": 20_000, "sparse.jsonl": 4_000}.items():
        (directory / name).write_text("".join(f'{{"k{n % key_count}":1}}\n' for n in range(20_000)))
    envelope = {f"k{n}": n for n in range(30)} | {"data": [{"text": "a"}, *[{}] * 500_000]}
    (directory / "envelope.json").write_text(json.dumps(envelope))
    pl.DataFrame({f"k{n}": [1] for n in range(5_001)}).write_parquet(directory / "wide.parquet")
    pl.DataFrame({"text": ["a"], "note": ["a" * 17 * MEGABYTE]}).write_parquet(
        directory / "field.parquet"
    )
    member = gzip.compress(warc.build_response("http://a.test/", b"a" * 10 * MEGABYTE))
    (directory / "bomb.warc.gz").write_bytes(member * 200)
    body = gzip.compress(b"a" * 50 * MEGABYTE, 1)
    compressed_response = warc.build_response(
        "http://a.test/", body, headers="Content-Encoding: gzip\r\n"
    )
    (directory / "body.warc").write_bytes(compressed_response)
    for name in ["bomb.xlsx", "bomb.docx", "bomb.zip"]:
        with zipfile.ZipFile(directory / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("content.xml", b"a" * 20 * MEGABYTE)
    stream = zlib.compress(b" " * 100 * MEGABYTE, 1)
    (directory / "bomb.pdf").write_bytes(b"%PDF-1.4\n1 0 obj <<>> stream\n" + stream + b"endstream")
    with xlsxwriter.Workbook(directory / "far.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "stray")
