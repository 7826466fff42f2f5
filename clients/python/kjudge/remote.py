"""Grading on a server, through POST /api/v1/batch."""

import http.client
import json
import os
import ssl
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Iterator
from typing import Any

from .report import JudgeError

Fields = dict[str, Any]

MAX_CANDIDATES = 1000
MAX_BODY_BYTES = 8 << 20  # passed only by a candidate that is sent alone
SILENCE_S = 120  # a server writes at least every 15 s
PATIENCE_S = 120  # for a server that is restarting
LONGEST_QUOTA_WAIT_S = 120


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the token on to any host."""

    def redirect_request(self, *arguments: object, **options: object) -> None:
        return None


def _chunks(candidates: dict[int, Fields]) -> Iterator[list[Fields]]:
    chunk: list[Fields] = []
    size = 0
    for index, candidate in candidates.items():
        own = len(json.dumps(candidate))
        if chunk and (len(chunk) == MAX_CANDIDATES or size + own > MAX_BODY_BYTES):
            yield chunk
            chunk, size = [], 0
        chunk.append(candidate | {"id": index})
        size += own
    yield chunk


def _detail(error: urllib.error.HTTPError) -> str:
    try:
        return str(json.load(error)["detail"])
    except (OSError, ValueError, KeyError, TypeError):
        return str(error)


class Remote:
    has_ended = False

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url.rstrip("/") + "/api/v1/batch", token.strip()
        self._has_answered = False
        trust = ssl.create_default_context(cafile=os.environ.get("KJUDGE_CA_FILE") or None)
        self._opener = urllib.request.build_opener(
            _NoRedirects, urllib.request.HTTPSHandler(context=trust)
        )

    def _stream(self, body: bytes, key: str) -> Iterator[Fields]:
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "Idempotency-Key": key,
        }
        request = urllib.request.Request(self._url, body, headers)
        with self._opener.open(request, timeout=SILENCE_S) as reply:
            self._has_answered = True
            for line in reply:
                if line.endswith(b"\n") and line.strip():
                    yield json.loads(line)

    def _post(self, chunk: list[Fields]) -> dict[int, Fields]:
        """Sent again with the same key, a request follows the submissions that it has made."""
        body, key = json.dumps({"candidates": chunk}).encode(), uuid.uuid4().hex
        results: dict[int, Fields] = {}
        failures = 0
        while True:
            why, known = "the reply was cut short", len(results)
            try:
                for result in self._stream(body, key):
                    results[result["id"]] = result
            except urllib.error.HTTPError as error:
                with error:
                    why = _detail(error)
                if error.code not in (429, 502, 503, 504):
                    raise JudgeError(f"{self._url}: {why}") from None
            except urllib.error.URLError as error:
                why = str(error.reason)
                if not self._has_answered:
                    raise JudgeError(f"{self._url}: {why}") from None
            except (OSError, ValueError, http.client.HTTPException) as error:
                why = str(error)
            if len(results) == len(chunk):
                return results
            failures = 0 if len(results) > known else failures + 1
            if 2**failures > PATIENCE_S:
                raise JudgeError(f"{self._url}: {why}")
            time.sleep(2**failures / 2)

    def grade(self, candidates: list[Fields]) -> list[Fields]:
        reports: dict[int, Fields] = {}
        left = dict(enumerate(candidates))
        while left:
            results = {i: r for chunk in _chunks(left) for i, r in self._post(chunk).items()}
            waits = {i: result.get("retry_after_s") for i, result in results.items()}
            reports |= {i: result["report"] for i, result in results.items()}
            # Those that a quota refused go again; at once if others have left the queue meanwhile.
            left = {
                i: left[i] for i, wait in waits.items() if wait and wait <= LONGEST_QUOTA_WAIT_S
            }
            if len(left) == len(results):
                time.sleep(min(wait for wait in waits.values() if wait))
        return [reports[index] for index in range(len(candidates))]

    def close(self) -> None:
        """It keeps no connection."""
