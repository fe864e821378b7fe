"""`relsets index`, `corpora` and `remove`, as a user runs them."""

import gzip
import os
from datetime import date, datetime
from pathlib import Path

import polars as pl
import pytest
from support import warc
from support.corpora import (
    index_and_count_changes,
    open_test_corpus,
    read_corpus_documents,
    read_corpus_texts,
    write_file,
)
from support.site import StubResponse, build_page

import relsets
from relsets.corpus.indexes import is_on_site
from relsets.readers import documents as reader
from relsets.text.normalization import normalize_texts


def test_a_directory_of_every_format_is_indexed(cli, caplog, working_directory):
    write_file(Path("in/a.html"), "<nav>Menu</nav><p>From HTML</p>")
    write_file(Path("in/b.txt"), "From text".encode("utf-16"))
    write_file(Path("in/c.md"), "From *Markdown*")
    write_file(
        Path("in/deep/d.jsonl.gz"), gzip.compress(b'{"body": "From JSON", "date": "2024-01-31"}')
    )
    write_file(Path("in/e.csv"), "Date;Text\n29.02.2024;From CSV\n")
    pl.DataFrame({"text": "From Parquet", "date": datetime(2024, 3, 4, 23)}).write_parquet(
        "in/f.parquet"
    )
    pl.DataFrame({"text": "From Excel", "date": date(2024, 3, 5)}).write_excel("in/g.xlsx")
    for other in ["photo.png", ".git/notes.txt", "~$g.xlsx", "paper.rtf"]:
        write_file(Path("in", other), "Not read")
    write_file(Path("in/budget.csv"), "item,cost\npens,3\n")

    assert cli("index", "all", "in").out == (
        "corpus  documents  megabytes  first_date  last_date   added  replaced  dropped\n"
        "all             7      0.000  2024-01-31  2024-03-05      7         0        0\n"
    )
    assert read_corpus_documents("all").select("text", "date").rows() == [
        ("From HTML", None),
        ("From text", None),
        ("From Markdown", None),
        ("From JSON", date(2024, 1, 31)),
        ("From CSV", date(2024, 2, 29)),
        ("From Parquet", date(2024, 3, 4)),
        ("From Excel", date(2024, 3, 5)),
    ]
    assert caplog.messages == [
        f"files left out for their format: 1 (such as {working_directory}/in/paper.rtf)",
        f"unreadable files left out: 1 (such as {working_directory}/in/budget.csv has no text "
        "column: its columns are item, cost; name the right one with --text-column)",
    ]


def test_links_between_local_pages_can_be_followed():
    write_file(Path("site/index.html"), '<a href="towns/São%20Paulo.html#top">A town</a>')
    write_file(Path("site/towns/São Paulo.html"), '<p>Big. <a href="../">Back</a>')
    relsets.index("site", "site")
    followed = [
        open_test_corpus("site").fetch(links)["text"].to_list()
        for links in read_corpus_documents("site")["links"]
    ]
    assert followed == [["Big. Back"], ["A town"]]


def test_columns_are_named_once_and_remembered(cli):
    table = write_file(Path("a.csv"), "Link,Day,Story\nhttp://a.test/1,03/04/2024,One\n")
    columns = ["--text-column", "story", "--date-column", "Day", "--url-column", "link"]
    assert cli("index", "a", table, *columns, "--date-format", "%d/%m/%Y").status == 0
    write_file(table, table.read_text() + "http://a.test/2,05/06/2024,Two\n")
    assert index_and_count_changes("a") == (1, 0, 0)
    assert read_corpus_documents("a").select("url", "date", "text").rows() == [
        ("http://a.test/1", date(2024, 4, 3), "One"),
        ("http://a.test/2", date(2024, 6, 5), "Two"),
    ]


def test_parts_of_a_directory_can_be_skipped():
    for name in ["kept.txt", "drafts/old/a.txt", "sub/b.txt", "sub/c.md"]:
        write_file(Path("in", name), name)
    write_file(Path("in/settings.json"), "[1, 2]")
    relsets.index("a", "in", skip=["drafts/", "*.json", "sub/*.txt"])
    assert read_corpus_texts("a") == ["kept.txt", "sub/c.md"]
    assert index_and_count_changes("a") == (0, 0, 0)
    Path("in/settings.json").unlink()
    assert index_and_count_changes("a", skip=[""]) == (2, 0, 0)


def test_markup_in_a_cell_is_not_text():
    cells = [
        "AT&amp;T&nbsp;wins<br />again",
        "<p>Trees:</p><script>go()</script><ul><li>oak<li>elm</ul>",
        "<div> </div>",
        "If a<b, close it with </p>",
    ]
    relsets.index(
        "a", write_file(Path("a.jsonl"), [{"id": n, "text": c} for n, c in enumerate(cells)])
    )
    documents = read_corpus_documents("a")
    assert documents.select("text", "lists").rows() == [
        (cells[0], []),  # the archive keeps inline markup, which the normalization removes
        ("Trees:\noak\nelm", [["oak", "elm"]]),
        ("If a<b, close it with </p>", []),
    ]
    assert normalize_texts(documents["text"])[0] == "AT&T wins\nagain"
    assert [relsets.hits(term, source="a").item() for term in ["AT&T wins", "amp"]] == [1, 0]


def test_no_row_is_dropped_silently(caplog, working_directory):
    rows = "text,date\nOne,2024-01-01\n ,2024-01-02\nTwo,\nOne,2024-01-01\nOne,2024-01-03\n"
    assert index_and_count_changes("a", write_file(Path("a.csv"), rows)) == (3, 0, 0)
    assert caplog.messages == [
        f"{working_directory}/a.csv: rows left out for having no text: 1 (the first on line 3)",
        f"{working_directory}/a.csv: rows with no date, which no date window will include: 1 "
        "(the first on line 4)",
        "documents that repeat another in the same file: 1; each counts once "
        "(--id-column tells equal rows apart)",
    ]


def test_indexing_again_adds_replaces_and_drops():
    write_file(Path("in/a.txt"), "Old page")
    write_file(Path("in/b.txt"), "Deleted page")
    write_file(Path("in/rows.csv"), "id,text\n1,Same\n2,Old row\n3,Deleted row\n")
    assert index_and_count_changes("a", "in") == (5, 0, 0)
    assert index_and_count_changes("a") == (0, 0, 0)

    modified = Path("in/a.txt").stat().st_mtime_ns
    os.utime(write_file(Path("in/a.txt"), "New page"), ns=(modified, modified))
    Path("in/b.txt").unlink()
    write_file(Path("in/rows.csv"), "id,text\n4,Added\n2,New row\n1,Same\n")
    assert index_and_count_changes("a") == (1, 2, 2)
    assert read_corpus_texts("a") == ["Added", "New page", "New row", "Same"]


def test_an_input_stays_until_it_is_forgotten(cli, caplog, working_directory):
    relsets.index("a", write_file(Path("one.txt"), "One"))
    relsets.index("a", write_file(Path("two.txt"), "Two"))
    Path("one.txt").unlink()
    assert cli("index", "a").status == 0
    assert (
        f"{working_directory}/one.txt does not exist any more; documents kept from it: 1"
        in caplog.text
    )
    assert read_corpus_texts("a") == ["One", "Two"]
    assert index_and_count_changes("a", forget=["one.txt"]) == (0, 0, 1)
    assert read_corpus_texts("a") == ["Two"]
    assert "to delete it: relsets remove a" in cli("index", "a", "--forget", "two.txt").err


@pytest.mark.parametrize(
    ("location", "files", "message"),
    [
        ("gone", {}, "gone does not exist"),
        ("", {"a.txt": "Text"}, "an input is empty"),
        ("a.csv", {"a.csv": ""}, "a.csv is empty"),
        ("a.csv", {"a.csv": "text\n"}, "a.csv has no rows"),
        ("a.html", {"a.html": "<script>x</script>"}, "a.html holds no text"),
        ("a.html", {"a.html": bytes(range(256)) * 9}, "a.html: it is not text"),
        ("a.doc", {"a.doc": "old"}, "a.doc is not a supported file"),
        ("in", {"in/a.png": "x"}, "in has no supported file"),
        ("in", {"in/a.csv": "text\nx\n", "in/b.csv": "txet\nx\n"}, "b.csv has no text column"),
        ("in", {"in/caf\udce9.txt": "x"}, r"caf\xe9.txt is not UTF-8: rename it"),
        ("a.csv", {"a.csv": "text,date\nx,03/04/2024\n"}, "a.csv, line 2: '03/04/2024' could"),
        ("a.warc", {"a.warc": "Not an archive\n"}, "a.warc: invalid WARC header"),
        (
            "a.warc",
            {"a.warc": warc.build_response("http://a.test/", b"x" * 99)[:-50]},
            "it ends inside",
        ),
    ],
)
def test_a_bad_input_gives_a_one_line_error_and_no_corpus(cli, home, location, files, message):
    for name, content in files.items():
        write_file(Path(name), content)
    result = cli("index", "a", location)
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err
    assert list((home / "corpora").glob("*")) == []


def test_a_site_that_is_down_does_not_stop_the_others(cli, caplog, serve):
    failing_site, working_site = serve({"/": build_page("Kept")}), serve({"/": build_page("Old")})
    relsets.index("a", failing_site.url, working_site.url)
    failing_site.routes["/"], working_site.routes["/"] = StubResponse(status=404), build_page("New")
    assert index_and_count_changes("a") == (0, 1, 0)
    assert read_corpus_texts("a") == ["Kept", "New"]
    assert f"could not read {failing_site.url}" in caplog.text
    assert cli("index", "a", working_site.url, f"{failing_site.url}/typo").status == 1
    working_site.routes["/"] = StubResponse(status=404)
    assert cli("index", "a").status == 1


def test_an_input_that_became_empty_keeps_its_documents(cli):
    relsets.index("a", write_file(Path("a.csv"), "text\nOne\n"))
    write_file(Path("a.csv"), "text\n")
    assert cli("index", "a").status == 1
    assert read_corpus_texts("a") == ["One"]


@pytest.mark.parametrize(
    "name", ["..", ".", "../out", "a/b", "a\\b", "{directory}/out", "a\nb", "*", ""]
)
def test_a_corpus_name_cannot_traverse_paths(cli, working_directory, name):
    unrelated_file = write_file(working_directory / "out" / "current", "Unrelated")
    write_file(Path("a.txt"), "One")
    for command in [
        ["index", name.format(directory=working_directory), "a.txt"],
        ["remove", name.format(directory=working_directory)],
    ]:
        assert "cannot name a corpus" in cli(*command).err
    assert list(unrelated_file.parent.iterdir()) == [unrelated_file]


@pytest.mark.parametrize("name", ["sample", "wikipedia"])
def test_a_corpus_name_cannot_shadow_a_source(cli, name):
    assert "already names a source" in cli("index", name, write_file(Path("a.txt"), "One")).err


def test_corpora_are_listed_inspected_and_removed(cli, working_directory):
    table = write_file(Path("a.csv"), "date,text\n2024-01-02,One\n2024-03-04,Two\n")
    relsets.index("news", table)
    relsets.index("notes", write_file(Path("a.txt"), "Three"))
    dated = {"documents": 2, "megabytes": 0, "first_date": "2024-01-02", "last_date": "2024-03-04"}
    assert cli("corpora", "--format", "json").records == [
        {"corpus": "news", **dated},
        {"corpus": "notes", "documents": 1, "megabytes": 0, "first_date": None, "last_date": None},
    ]
    assert cli("corpora", "news", "--format", "json").records == [
        {"input": f"{working_directory}/a.csv", "files": 1, **dated}
    ]
    assert cli("remove", "news").status == 0
    assert cli("remove", "news").err == "error: there is no corpus 'news'; there are: notes\n"
    assert table.exists()


def test_another_language_is_reported_and_stored_intact(caplog):
    text = "Цапля стоит в реке и терпеливо ждёт рыбу, пока лиса наблюдает за ней с берега. " * 3
    relsets.index("ru", write_file(Path("a.txt"), text))
    assert "mostly not English (it looks like language 'ru')" in caplog.text
    assert read_corpus_texts("ru") == [text.strip()]


def test_a_very_long_text_is_split_into_documents(monkeypatch, working_directory):
    monkeypatch.setattr(reader, "MAX_WHOLE_TEXT_CHARACTERS", 5_000)
    relsets.index("a", write_file(Path("a.txt"), "one " * 1000 + "\n\n" + "two " * 1000))
    assert read_corpus_documents("a").select("url", pl.col("text").str.head(3)).rows() == [
        (f"{working_directory.as_uri()}/a.txt#line=1", "one"),
        (f"{working_directory.as_uri()}/a.txt#line=3", "two"),
    ]


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_warc_gives_its_pages_and_counts_the_rest(caplog, working_directory, compress):
    zipped = gzip.compress(b"<p>Zipped and chunked")
    records = [
        warc.build_record("warcinfo", "", "application/warc-fields", b"software: none"),
        warc.build_response(
            "http://a.test/", "<p>Цапля".encode("koi8-r"), 200, "text/html;charset=koi8-r"
        ),
        warc.build_response(
            "<http://b.test/>",
            b"%x\r\n%s\r\n0\r\n\r\n" % (len(zipped), zipped),
            headers="Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n",
        ),
        warc.build_response("http://c.test/", b"<p>Not found", status=404),
        warc.build_response("http://d.test/", b"PNG", media="image/png"),
        warc.build_response("http://e.test/", b"Not zipped", headers="Content-Encoding: gzip\r\n"),
        warc.build_record(
            "conversion", "http://f.test/", "text/plain", "WET\nCafé".encode(), "2020-01-02"
        ),
    ]
    relsets.index("a", write_file(Path("a.warc"), b"".join(map(compress, records))))
    assert read_corpus_documents("a").select("url", "date", "text").rows() == [
        ("http://a.test/", date(2024, 3, 4), "Цапля"),
        ("http://b.test/", date(2024, 3, 4), "Zipped and chunked"),
        ("http://f.test/", date(2020, 1, 2), "WET\nCafé"),
    ]
    assert caplog.messages == [
        f"{working_directory}/a.warc: records left out: 1 errors or redirects, "
        "1 not HTML, 1 with a damaged body"
    ]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://a.test", True),
        ("HTTP://user@News.A.test:8080/x", True),
        ("https://a.test?x#y", True),
        ("https://aa.test/", False),
        ("https://a-test/", False),
        ("https://a.test.example/", False),
        ("https://a.test:1@b.test/", False),
        ("https://b.test/a.test", False),
    ],
)
def test_a_site_is_a_host_with_its_subdomains(url, expected):
    assert pl.DataFrame({"url": [url]}).select(is_on_site("a.test")).item() is expected
