"""A stand-in for ColabFold's service, on this machine's loopback address."""

import http.server
import io
import json
import tarfile
import threading
from contextlib import contextmanager
from urllib.parse import parse_qs

from covarlab.io import colabfold

HANG_UP = object()


def archive(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as files:
        for name, text in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            files.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


def members(query, uniref, environmental):
    """As the service writes them: the query is called 101, titles have tabs, and a NUL ends each file."""
    texts = {}
    for name, rows in (("uniref.a3m", uniref), ("bfd.mgnify30.metaeuk30.smag30.a3m", environmental)):
        hits = "".join(f">{name[:3]}_{k}\t91\t0.53\t2.1E-20\n{row}\n" for k, row in enumerate(rows))
        texts[name] = f">101\n{query}\n{hits}\0"
    return {**texts, "pdb70.m8": "101\t1abc_A\n\0", "msa.sh": "#!/bin/sh\n"}


def state(status):
    return json.dumps({"id": "T-1", "status": status}).encode()


class Handler(http.server.BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn, and the last for ever. Each is a body, or (code, body, headers)."""

    def do_GET(self):
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        self.server.requests.append((self.command, self.path, form, self.headers["User-Agent"]))
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if callable(reply):
            reply = reply()
        if reply is HANG_UP:
            return
        code, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        self.send_response(code)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def serving(monkeypatch, cache):
    """A server that covarlab is pointed at. Sleeps take no time, and are listed in its `sleeps`."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies = [state("MAINTENANCE")]
        server.requests = []
        server.sleeps = []
        monkeypatch.setenv("COVARLAB_COLABFOLD_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("COVARLAB_CACHE", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(colabfold, "sleep", server.sleeps.append)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
