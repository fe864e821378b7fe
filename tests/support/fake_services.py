"""Fakes of the hosted services, which follow their documentation and source code."""

import json
import re
from urllib.parse import quote

from support.documents import DATES, DOCUMENTS, configure_source
from support.site import StubResponse, build_json_response, build_page

MOJEEK_KEY = "k3y/that+stays=secret"
TOTAL_TOKENS = 1_000_000
MAX_CLAUSE_COUNT = MAX_CLAUSE_SIZE = 4


def serve_mojeek(serve, key=MOJEEK_KEY, page_size=2):
    """Configure the source `mojeek`, and return its server, which also serves the pages."""
    site = serve({f"/{title}": build_page(text) for title, text in DOCUMENTS.items()})

    def search(request):
        values = request.values
        if values["api_key"] != MOJEEK_KEY:
            status = f"ERROR: invalid key {values['api_key']}"
            return build_json_response(
                {"response": {"status": status, "head": {"results": 0}, "results": []}}
            )
        phrases = re.findall(r'"([^"]*)"', values["q"])
        on_site = re.findall(r"site:(\S+)", values["q"]) in ([], ["127.0.0.1"])
        since, before = values.get("since", "0"), values.get("before", "9")
        urls = [
            f"{site.url}/{title}"
            for title, text in DOCUMENTS.items()
            if on_site and since <= f"{DATES[title]:%Y%m%d}" < before
            if all(_find_word_positions(phrase, text.lower()) for phrase in phrases)
        ]
        results = [{"url": url} for url in urls[int(values["s"]) - 1 :][: int(values["t"])]]
        head = {"results": len(urls), "exact": False}
        return build_json_response({"response": {"status": "OK", "head": head, "results": results}})

    site.routes["/search"] = search
    configure_source("mojeek", url=f"{site.url}/search", key=key, page_size=page_size)
    return site


def serve_infinigram(serve, texts=None):
    """Configure the source `infinigram`, and return its server. Here a token is a word."""
    texts = list(DOCUMENTS.values()) if texts is None else texts

    def count(request):
        body = json.loads(request.body)
        clauses = [clause.split(" OR ") for clause in body["query"].split(" AND ")]
        if len(clauses) > MAX_CLAUSE_COUNT or max(map(len, clauses)) > MAX_CLAUSE_SIZE:
            return build_json_response({"error": "too many clauses or terms"})
        is_plain = len(clauses) == len(clauses[0]) == 1
        if is_plain and body.keys() & {"max_clause_freq", "max_diff_tokens"}:
            return StubResponse(status=500)
        if not body["query"]:
            return build_json_response({"count": TOTAL_TOKENS, "approx": False})
        total, max_distance = 0, body.get("max_diff_tokens", 100)
        for text in texts:
            first, *rest = (
                [position for term in terms for position in _find_word_positions(term, text)]
                for terms in clauses
            )
            total += sum(
                all(any(abs(a - b) <= max_distance for b in others) for others in rest)
                for a in first
            )
        if len(clauses) == 1 and not is_plain:  # the worst case of its scaling of a sample
            total //= 2
        return build_json_response({"count": total, "approx": False})

    site = serve({"/": count})
    configure_source("infinigram", url=site.url)
    return site


def serve_cirrus_wiki(serve, articles):
    """Configure the source `wiki`, whose quoted phrases match as in CirrusSearch's plain field.

    That analyzer keeps possessives, and drops symbols.
    """

    def normalize_text(text):
        return " ".join(re.findall(r"\w+(?:'\w+)*", text.lower().replace("\u2019", "'")))

    def handle_request(request):
        values = request.values
        if values.get("meta") == "siteinfo":
            general, statistics = {"articlepath": "/wiki/$1"}, {"pages": len(articles)}
            info = {"general": general, "namespaces": {}, "statistics": statistics}
            return build_json_response({"query": info})
        if int(values.get("gsroffset", 0)) >= 10_000:
            return build_json_response({"error": {"code": "cirrussearch-offset-too-large"}})
        phrases = re.findall(r'"([^"]*)"', values.get("srsearch") or values["gsrsearch"])
        titles = [
            title
            for title, text in articles.items()
            if all(
                f" {normalize_text(phrase)} " in f" {normalize_text(text)} " for phrase in phrases
            )
        ]
        if "srsearch" in values:
            return build_json_response({"query": {"searchinfo": {"totalhits": len(titles)}}})
        pages = [
            {"index": index, "fullurl": f"{site.url}/wiki/{quote(title)}"}
            for index, title in enumerate(titles)
        ]
        return build_json_response(
            {"query": {"pages": pages[int(values["gsroffset"]) :][: int(values["gsrlimit"])]}}
        )

    site = serve({"/w/api.php": handle_request})
    configure_source("wiki", kind="mediawiki", url=f"{site.url}/w/api.php")
    return site


def refuse_like_elastic_serverless(request):
    """A `Site.fault` for a proxy to OpenSearch."""
    for setting in ("number_of_shards", "excludes"):
        if request.method == "PUT" and setting.encode() in request.body:
            error = {"type": "illegal_argument_exception", "reason": f"[{setting}] is not allowed"}
            return build_json_response({"error": error, "status": 400}, 400)
    return None


def _find_word_positions(phrase, text):
    matches = re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", text)
    return [text.count(" ", 0, match.start()) for match in matches]
