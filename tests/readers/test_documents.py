"""Format detection, file discovery, per-file errors and multi-document files."""

import gzip
import io
from datetime import date
from pathlib import Path

import docx
import pytest
from support import warc
from support.corpora import write_file
from support.files import build_zip, read_input, write_and_read

from relsets.errors import InputError
from relsets.readers.files import STANDARD_INPUT, materialize_input, read_text
from relsets.readers.formats import FileFormat, detect_format


def build_word_file(*paragraphs):
    document, content = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(content)
    return content.getvalue()


FORMAT_SAMPLES = {
    "prose": ("It rained, and we left.\n", FileFormat.TEXT),
    "header": ("Stars;Review\n1;Bad\n".encode("utf-16"), FileFormat.TABLE),
    "chosen-column": ("Q1,Q2\na,b\n", FileFormat.TABLE),
    "json": (gzip.compress(b'{"a": 1}'), FileFormat.TABLE),
    "page": ("<!DOCTYPE html><p>a", FileFormat.HTML),
    "pdf": (b"%PDF-1.4", FileFormat.PDF),
    "word": (build_word_file("a"), FileFormat.WORD),
    "capture": (warc.build_response("http://a.test/", b"a"), FileFormat.WARC),
    "archive": (build_zip({"a.txt": "a"}), FileFormat.ZIP),
    "table.zip": (build_zip({"a.csv": "text\na\n"}), FileFormat.TABLE),
    "NOTES.TXT": ("text\na\n", FileFormat.TEXT),
}


@pytest.mark.parametrize("name", FORMAT_SAMPLES)
def test_format_is_detected_from_extension_or_content(name):
    content, expected = FORMAT_SAMPLES[name]
    assert detect_format(write_file(Path(name), content), ["q1"]) is expected


def test_standard_input_is_copied_into_the_home(monkeypatch, home):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(bytes(range(256)) * 9)))
    with (
        pytest.raises(InputError, match=r"^standard input is not a text file"),
        materialize_input(STANDARD_INPUT) as path,
    ):
        assert path.is_relative_to(home)
        read_text(path)
    assert list((home / "scratch").iterdir()) == []


def test_json_beside_html_is_read():
    write_file(Path("in/a.html"), "<p>Page")
    write_file(Path("in/b.json"), '[{"text": "Row"}]')
    write_file(Path("in/_sources/a.rst.txt"), "Page")
    write_file(Path("in/search/search_index.json"), '{"docs": [{"text": "Page"}]}')
    documents, warnings = read_input("in")
    assert documents["text"].to_list() == ["Page", "Row"]
    assert [warning.parameters["file_count"] for warning in warnings] == [2]


UNREADABLE_FILES = {
    "truncated.docx": (build_word_file("a")[:2000], "it is damaged"),
    "empty.pdf": (b"", "it is damaged"),
    "renamed.csv": ("id,txet\n1,a\n", "has no text column"),
    "binary.html": (bytes(range(256)) * 9, "it is not text"),
    "member.zip": (build_zip({"a.docx": b"PK"}), "a.docx: it is damaged"),
}


@pytest.mark.parametrize("name", UNREADABLE_FILES)
def test_unreadable_file_is_reported_with_its_path(name):
    content, cause = UNREADABLE_FILES[name]
    path = write_file(Path("in", name), content)
    write_file(Path("in/a.txt"), "Before")
    write_file(Path("in/z.csv"), "text\nAfter\n")
    errors = []
    documents, _ = read_input("in", on_error=lambda *arguments: errors.append(arguments))
    assert documents["text"].to_list() == ["Before", "After"]
    [(failed_path, error)] = errors
    assert failed_path == path
    assert name in str(error) and cause in str(error)
    with pytest.raises(InputError, match=cause):
        read_input("in")


def build_nexis_article(title, day, *body):
    header = [title, "Coast Gazette", f"{day} Friday", "Copyright 2023", "Length: 9 words", "Body"]
    return [*header, *body, "Classification", "Language: ENGLISH", "End of Document"]


@pytest.mark.parametrize("name", ["Files(2).DOCX", "export.txt"])
def test_nexis_export_is_split_into_dated_articles(name):
    lines = [
        "Documents (2)",
        *build_nexis_article(
            "Pier reopens", "June 2, 2023", "It took a year.", "Tickets are free."
        ),
        *build_nexis_article("Tide warning", "7 July 2023", "Stay off the sands."),
    ]
    content = build_word_file(*lines) if name.endswith("DOCX") else "\n\n".join(lines)
    documents = write_and_read(name, content)
    assert documents.select("title", "date", "text").rows() == [
        ("Pier reopens", date(2023, 6, 2), "Pier reopens\nIt took a year.\nTickets are free."),
        ("Tide warning", date(2023, 7, 7), "Tide warning\nStay off the sands."),
    ]
    assert documents["key"].is_unique().all()


def encode_chunked(body):
    return b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)


PAGE = b"<!doctype html><p>Stored page"


@pytest.mark.parametrize(
    ("body", "content_encoding"),
    [
        (encode_chunked(gzip.compress(PAGE)), "gzip"),
        (gzip.compress(PAGE), "gzip"),
        (encode_chunked(PAGE), "gzip"),
        (PAGE, "gzip"),
        (b"\n " + PAGE, "br"),
    ],
    ids=["as sent", "dechunked", "decompressed", "decoded", "decoded brotli"],
)
def test_warc_body_is_read_whatever_its_headers_claim(body, content_encoding):
    headers = f"Content-Encoding: {content_encoding}\r\nTransfer-Encoding: chunked\r\n"
    content = warc.build_response("http://a.test/", body, headers=headers)
    assert write_and_read("a.warc", content)["text"].to_list() == ["Stored page"]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html", "a.csv"])
def test_encoding_option_overrides_detection(name):
    content = ("text\n" if name == "a.csv" else "") + "Ёж"
    assert write_and_read(name, content.encode("koi8-r"), encoding="koi8-r")["text"][0] == "Ёж"
