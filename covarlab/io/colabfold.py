"""ColabFold's MMseqs2 service (Mirdita et al. 2022): ask for a ticket, wait for it, and download an archive."""

import gzip
import hashlib
import io
import json
import os
import random
import tarfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from time import sleep
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

from covarlab.io.download import cache_folder
from covarlab.io.files import replacing
from covarlab.version import __version__
from covarlab.work import Workers

T = TypeVar("T")

URL = "https://api.colabfold.com"
MODE = "env"  # ColabFold's default: UniRef and environmental sequences, filtered for diversity
MEMBERS = ("uniref.a3m", "bfd.mgnify30.metaeuk30.smag30.a3m")
MAX_BYTES = 500_000_000  # of a reply, and of the archive unpacked
PATIENCE = 3600  # seconds of waiting, in all
PAUSE = (5, 10)  # seconds between requests, at random so that clients don't ask in step
TIMEOUT = (6.02, 60)  # seconds to connect, and of silence afterwards
TRIES = 5  # of one request

_OTHERWISE = "Try again later, or search a FASTA file on this computer."


def server() -> str:
    """The service's address: `COVARLAB_COLABFOLD_URL`, or else the public one."""
    return os.environ.get("COVARLAB_COLABFOLD_URL", URL).rstrip("/")


def server_name() -> str:
    """Where a sequence would go, without any password that the address holds."""
    return urlsplit(server()).netloc.rpartition("@")[2]


def fetch_homologs(sequence: str, read: Callable[[list[str]], T]) -> T:
    """What `read` makes of the A3M text from each of the service's databases.

    A reply is cached only if `read` raises no ValueError, and a cached one is never asked for again.
    """
    key = hashlib.sha256(f"{server()}\n{MODE}\n{sequence}".encode()).hexdigest()
    cached = cache_folder() / "colabfold" / f"{key}.tar.gz"
    with suppress(FileNotFoundError, ValueError):  # a damaged copy is replaced
        return read(_members(cached.read_bytes()))
    if urlsplit(server()).scheme not in ("http", "https") or not server_name():
        raise ConnectionError("The variable that names ColabFold's server must start with https:// or http://. Set it.")
    cached.parent.mkdir(parents=True, exist_ok=True)
    with Workers(f"waiting for {server_name()}") as workers:
        archive = _Visit(workers).archive(sequence)
    try:
        found = read(_members(archive))
    except ValueError as error:
        raise _failure(f"sent a result that can't be used ({str(error).rstrip('.')})") from error
    with replacing(cached) as scratch:
        scratch.write_bytes(archive)
    return found


def _members(archive: bytes) -> list[str]:
    """The alignments, read in memory. Unzipping to the end checks that the archive is whole."""
    try:
        unzipped = gzip.GzipFile(fileobj=io.BytesIO(archive)).read(MAX_BYTES + 1)
        if len(unzipped) > MAX_BYTES:
            raise ValueError(f"it is past the limit of {MAX_BYTES / 1e6:,.0f} MB")
        with tarfile.open(fileobj=io.BytesIO(unzipped), mode="r:") as files:
            plain = {own.name.removeprefix("./"): own for own in files if own.isfile() and own.size <= MAX_BYTES}
            if missing := [name for name in MEMBERS if name not in plain]:
                raise ValueError(f"it lacks {missing[0]}")
            opened: list[Any] = [files.extractfile(plain[name]) for name in MEMBERS]
            return [file.read().decode(errors="replace").replace("\0", "") for file in opened]
    except (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError) as error:
        raise ValueError("it is not a whole archive") from error


def _failure(cause: str, fix: str = _OTHERWISE) -> ConnectionError:
    return ConnectionError(f"ColabFold's service at {server_name()} {cause}. {fix}")


class _Visit:
    """The requests for one sequence, and the waiting between them."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._waited = 0.0
        self._asked_to_wait = 0.0

    def archive(self, sequence: str) -> bytes:
        form = {"q": f">101\n{sequence}\n", "mode": MODE}
        reply = self._reply("ticket/msa", form)
        while reply["status"] in ("UNKNOWN", "RATELIMIT"):
            self._pause(reply["status"])
            reply = self._reply("ticket/msa", form)
        if not reply.get("id"):
            raise _failure("gave no ticket")
        ticket = quote(str(reply["id"]), safe="")
        while reply["status"] != "COMPLETE":
            self._pause(reply["status"])
            reply = self._reply(f"ticket/{ticket}")
        code, body = self._request(f"result/download/{ticket}")
        while code == 429:
            self._pause("RATELIMIT")
            code, body = self._request(f"result/download/{ticket}")
        if code != 200:
            raise _failure(f"did not hand over the result (HTTP {code})")
        return body

    def _reply(self, path: str, form: dict[str, str] | None = None) -> dict[str, Any]:
        """A ticket's state, unless it is one that no waiting will mend."""
        code, body = self._request(path, form)
        reply = {"status": "RATELIMIT"} if code == 429 else _as_ticket(body)
        if not reply:
            raise _failure(f"did not answer as that service does (HTTP {code})", f"Check its address. {_OTHERWISE}")
        if reply["status"] == "MAINTENANCE":
            raise _failure("is down for maintenance")
        if reply["status"] not in ("UNKNOWN", "RATELIMIT", "PENDING", "RUNNING", "COMPLETE"):
            raise _failure(f"reports {reply['status']}", f"Check that the sequence is a protein. {_OTHERWISE}")
        return reply

    def _request(self, path: str, form: dict[str, str] | None = None) -> tuple[int, bytes]:
        """The HTTP status and the body. A broken connection, silence or a server's fault is tried again."""
        for tries in range(1, TRIES + 1):
            try:
                code, body = self._workers.call(self._send, path, form)
            except OSError as error:  # as all of requests' errors are
                cause = type(error).__name__
            else:
                if len(body) > MAX_BYTES:
                    raise _failure(f"sent a reply past the limit of {MAX_BYTES / 1e6:,.0f} MB")
                if code < 500 or _as_ticket(body):
                    return code, body
                cause = f"HTTP {code}"
            if tries < TRIES:
                self._pause(cause)
        raise _failure(f"could not be reached in {TRIES} tries ({cause})", f"Check the network. {_OTHERWISE}")

    def _send(self, path: str, form: dict[str, str] | None) -> tuple[int, bytes]:
        import requests

        with requests.request(
            "POST" if form else "GET",
            f"{server()}/{path}",
            data=form,
            headers={"User-Agent": f"covarlab/{__version__}"},
            timeout=TIMEOUT,
            stream=True,
        ) as response:
            self._asked_to_wait = _seconds(response.headers.get("Retry-After", "0"))
            body = bytearray()
            for chunk in response.iter_content(1 << 20):
                body += chunk
                if len(body) > MAX_BYTES:
                    break
            return response.status_code, bytes(body)

    def _pause(self, state: str) -> None:
        seconds = max(random.uniform(*PAUSE), self._asked_to_wait)
        self._asked_to_wait = 0
        self._waited += seconds
        if self._waited > PATIENCE:
            raise _failure(f"is too busy to answer within {PATIENCE // 60} minutes (its last word was {state})")
        sleep(seconds)
        self._workers.advance(0)


def _as_ticket(body: bytes) -> dict[str, Any]:
    """A reply that has a status, or else an empty dictionary."""
    try:
        reply = json.loads(body)
    except ValueError:
        return {}
    return reply if isinstance(reply, dict) and isinstance(reply.get("status"), str) else {}


def _seconds(retry_after: str) -> float:
    """The wait that a Retry-After header asks for, as a number or a date."""
    import urllib3

    try:
        return urllib3.Retry().parse_retry_after(retry_after)
    except urllib3.exceptions.InvalidHeader:
        return 0
