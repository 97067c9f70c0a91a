"""Reading users' text files, and writing files whole or not at all."""

import gzip
import io
import os
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, AnyStr

from covarlab.errors import InputError, TooLargeError

FilePath = str | os.PathLike[str]
Source = FilePath | IO[Any]

_PIECE = 1 << 22


def read_text(source: Source, max_bytes: int) -> tuple[str, str]:
    """The name and the text of a path or an open file, plain or gzipped."""
    name, file = _opened(source, max_bytes)
    pieces: list[str] = []
    with file, text_stream(file) as stream:
        for piece in _pieces(stream, name, max_bytes):
            if not pieces and len(re.findall(r"[^\n]\0", piece[:1024])) > 2:
                raise InputError(f"{name} is a binary or UTF-16 file. Unpack it, or save it as plain text (UTF-8).")
            if len(piece) == _PIECE and "\n" not in piece:
                raise TooLargeError(f"{name} has a line past the limit of {_PIECE // 10**6} MB. Check the file.")
            pieces.append(without_hidden_marks(piece))
    text = "".join(pieces).rstrip("\0")  # MMseqs2 ends with a NUL
    check_not_empty(name, text)
    if re.match(r"\s*<(!doctype|html|\?xml|head|body)", text, re.IGNORECASE):
        raise InputError(f"{name} is a web page (HTML or XML), as left by a failed download. Fetch it again.")
    return name, text


def _opened(source: Source, max_bytes: int) -> tuple[str, io.BufferedReader]:
    """A file's name and its bytes. One that is already open is copied, and stays open."""
    if isinstance(source, str | os.PathLike):
        return Path(source).name, Path(source).expanduser().open("rb")
    if not hasattr(source, "read"):
        raise InputError(f"Expected a path or an open file, not a {type(source).__name__}.")
    name = Path(str(getattr(source, "name", "the open file"))).name
    data = b"".join(piece.encode() if isinstance(piece, str) else piece for piece in _pieces(source, name, max_bytes))
    return name, io.BufferedReader(io.BytesIO(data))


def _pieces(stream: IO[Any], name: str, max_bytes: int) -> Iterator[Any]:
    """A stream piece by piece, so that an endless one is refused as soon as it passes the limit."""
    size = 0
    while piece := read_piece(stream, name, _PIECE):
        yield piece
        size += len(piece)
        if size > max_bytes:
            raise TooLargeError(
                f"{name} holds more than the limit of {max_bytes / 1e6:,.0f} MB of text. "
                "Cut it down to the part that you need."
            )


def text_stream(file: io.BufferedReader) -> io.TextIOWrapper:
    """The text of a file, plain or gzipped, with any kind of line break as a newline."""
    is_zipped = file.peek(2).startswith(b"\x1f\x8b")
    return io.TextIOWrapper(gzip.GzipFile(fileobj=file) if is_zipped else file, "utf-8", "replace")


def read_piece(stream: IO[AnyStr], name: str, size: int) -> AnyStr:
    """The next piece of a stream that may be unzipping a file."""
    try:
        return stream.read(size)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is a truncated or damaged gzip file. Download it again.") from error


def without_hidden_marks(text: str) -> str:
    """Without byte order marks, of which joined files hold several, and with plain spaces for no-break ones."""
    return text.replace("\N{BYTE ORDER MARK}", "").replace("\N{NO-BREAK SPACE}", " ")


def check_not_empty(name: str, text: str) -> None:
    if not text or text.isspace():
        raise InputError(f"{name} is empty. Save or download it again.")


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
