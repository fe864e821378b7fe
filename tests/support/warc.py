"""WARC records, written by hand."""


def build_record(kind, url, media, content, day="2024-03-04"):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: {day}T10:00:00Z\r\n"
        f"Content-Type: {media}\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    return head.encode() + content + b"\r\n\r\n"


def build_response(url, body, status=200, media="text/html", headers=""):
    head = f"HTTP/1.1 {status} X\r\nContent-Type: {media}\r\n{headers}\r\n"
    return build_record("response", url, "application/http; msgtype=response", head.encode() + body)
