"""Reading users' text files, and writing files whole or not at all."""

import gzip
import io
import os
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from covarlab.errors import InputError, TooLargeError

FilePath = str | os.PathLike[str]
Source = FilePath | IO[Any]

_CHUNK = 1 << 22


def read_text(source: Source, max_bytes: int) -> tuple[str, str]:
    """The name and the text of a path or an open file, plain or gzipped."""
    with ExitStack() as stack:
        stream: Any
        if isinstance(source, str | os.PathLike):
            name = Path(source).name
            stream = stack.enter_context(Path(source).expanduser().open("rb"))
        elif hasattr(source, "read"):
            name = Path(str(getattr(source, "name", "the open file"))).name
            stream = io.BufferedReader(io.BytesIO(_drain(source, name, max_bytes)))
        else:
            raise InputError(f"Expected a path or an open file, not a {type(source).__name__}.")
        if stream.peek(2)[:2] == b"\x1f\x8b":
            stream = gzip.open(stream)  # noqa: SIM115 (the file under it is closed)
        text = _drain(stream, name, max_bytes, text_only=True).decode(errors="replace")
    text = text.replace("\N{BYTE ORDER MARK}", "").rstrip("\0")  # joined files hold several; MMseqs2 ends with a NUL
    if not text or text.isspace():
        raise InputError(f"{name} is empty. Save or download it again.")
    if re.match(r"\s*<(!doctype|html|\?xml|head|body)", text, re.IGNORECASE):
        raise InputError(f"{name} is a web page (HTML or XML), as left by a failed download. Fetch it again.")
    return name, text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")


def _drain(stream: IO[Any], name: str, max_bytes: int, text_only: bool = False) -> bytearray:
    """Read in pieces, so that an endless stream is refused as soon as it passes the limit."""
    data = bytearray()
    try:
        while chunk := stream.read(_CHUNK):
            if text_only and not data and len(re.findall(rb"[^\n]\0", chunk[:1024])) > 2:
                raise InputError(f"{name} is a binary or UTF-16 file. Unpack it, or save it as plain text (UTF-8).")
            if text_only and len(chunk) == _CHUNK and b"\n" not in chunk and b"\r" not in chunk:
                raise TooLargeError(f"{name} has a line past the limit of {_CHUNK // 10**6} MB. Check the file.")
            data += chunk.encode() if isinstance(chunk, str) else chunk
            if len(data) > max_bytes:
                raise TooLargeError(
                    f"{name} holds more than the limit of {max_bytes / 1e6:,.0f} MB of text. "
                    "Cut it down to the part that you need."
                )
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is a truncated or damaged gzip file. Download it again.") from error
    return data


def unzipped(path: Path) -> Path:
    """A path without its .gz."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def check_writable(path: FilePath) -> Path:
    """The path, once it is known to name a file in a folder that exists."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Can't write {path}: the folder {target.parent} does not exist. Create it.")
    if target.is_dir():
        raise IsADirectoryError(f"Can't write {path}: it is a folder. Give a file's name.")
    return target


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only if the block succeeds."""
    target = check_writable(path)
    scratch = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    """Write a text file whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
