"""Opening users' files, so that every reader takes gzip and fails in the same words."""

import gzip
import hashlib
import io
import math
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, wraps
from pathlib import Path
from typing import IO, Any, TypeVar, cast
from xml.parsers import expat

from .errors import InputError

MAX_LINE = 100_000_000
"""Characters in a line. A BonnMotion line holds a node's whole journey."""

Reader = TypeVar("Reader", bound=Callable[..., Any])


def read_once(reader: Reader) -> Reader:
    """Keeps a reader's last few results for as long as the files among its arguments do not change."""

    @lru_cache(maxsize=4)
    def read(stamps: object, *arguments: object) -> Any:
        return reader(*arguments)

    @wraps(reader)
    def stamped(*arguments: object) -> Any:
        found = [path.stat() for path in arguments if isinstance(path, Path) and path.exists()]
        return read(tuple((file.st_ino, file.st_mtime_ns, file.st_size) for file in found), *arguments)

    return cast(Reader, stamped)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The content of a file, unpacked if its name ends in `.gz`."""
    try:
        with gzip.open(path) if is_packed(path) else path.open("rb") as stream:
            yield cast(IO[bytes], stream)
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_packed(path: Path) -> bool:
    """Whether a file is read through gzip."""
    return path.suffix.lower() == ".gz"


@contextmanager
def open_lines(path: Path) -> Iterator[Iterator[str]]:
    """The lines of a text file."""
    with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        yield _bounded(path, text)


def _bounded(path: Path, text: IO[str]) -> Iterator[str]:
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise InputError(f"{path}: a line is longer than the limit of {MAX_LINE:,} characters")
        yield line


def read_xml(
    path: Path, on_element: Callable[[str, dict[str, str]], None], skip: re.Pattern[bytes] | None = None
) -> None:
    """Streams a file's opening tags and their attributes to a function.

    Its `KeyError` (a missing attribute) or `ValueError` becomes an error that names the line. Text that
    matches `skip` may be kept from the parser, to save time.
    """

    def refuse_entity(*_: object) -> None:
        raise ValueError("entity declarations are not supported")

    parser = expat.ParserCreate(intern=None)
    parser.StartElementHandler = on_element
    parser.EntityDeclHandler = refuse_entity
    with open_bytes(path) as stream:
        try:
            while chunk := stream.read(1 << 20):
                parser.Parse(skip.sub(b"", chunk) if skip else chunk)
            problem = "the XML is truncated"
            with suppress(expat.ExpatError):
                parser.Parse(b"", True)
                return
        except expat.ExpatError as error:
            problem = f"bad XML: {expat.ErrorString(error.code)}"
        except KeyError as error:
            problem = f"the attribute {error} is missing"
        except (ValueError, LookupError) as error:
            problem = str(error)[:200]
    raise InputError(f"{path}, line {parser.CurrentLineNumber}: {problem}")


def finite(word: str) -> float:
    """A number, or a `ValueError` that quotes the word."""
    try:
        if math.isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    raise ValueError(f"{word[:40]!r} is not a number")
