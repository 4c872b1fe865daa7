"""One sitemap file, wherever it comes from, as a stream of text."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

lazy from w3lib.encoding import html_body_declared_encoding, read_bom

from crawler.errors import SitemapError

MAX_INFLATED_BYTES = 256 * 2**20
MAX_INDEX_DEPTH = 5
MAX_FILES = 100_000  # twice what one index may list
CHUNK_BYTES = 2**16

OnProblem = Callable[[str], None]


class Unreadable(SitemapError):
    """The rest of a document cannot be read. The message does not name the document."""


@dataclass
class Document:
    """A file of a sitemap, with what is known about where it came from."""

    name: str
    """A path or URL, for messages."""
    open: Callable[[], io.BufferedReader]
    url: str | None = None
    """Where it is served, if that is known."""
    depth: int = 0
    """How many indexes lead to it."""
    vouched_for: str | None = None
    """The site whose robots.txt leads to it."""
    children: list[str] = field(default_factory=list)
    """Whoever reads an index puts its entries here to have them read next."""
    stored: int = 0
    """Bytes of it that are held in memory."""
    size: int = 0
    """Bytes read so far, after decompression."""
    encoding: str = "utf-8"

    def texts(self) -> Iterator[str]:
        """Its text in pieces, every line ending in \\n. Bytes that the encoding lacks become lone surrogates."""
        decoder, self.size = None, 0
        try:
            for chunk in self._chunks():
                if decoder is None:
                    # Never guessed: a wrong guess would change URLs unnoticed.
                    self.encoding = read_bom(chunk)[0] or html_body_declared_encoding(chunk.lstrip()) or "utf-8"
                    characters = codecs.getincrementaldecoder(self.encoding)("surrogateescape")
                    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
                yield decoder.decode(chunk)
            if decoder:
                yield decoder.decode(b"", final=True)
        except UnicodeError:
            raise Unreadable(f"it is not valid {self.encoding} text") from None
        except EOFError:
            raise Unreadable("the gzip data is cut off") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise Unreadable(f"the gzip data is damaged ({error})") from None
        except OSError as error:
            raise Unreadable(f"it cannot be read ({error.strerror or error})") from None

    def _chunks(self) -> Iterator[bytes]:
        with self.open() as file:
            packed = file.peek(2)[:2] == b"\x1f\x8b"
            stream = gzip.GzipFile(fileobj=file) if packed else file
            chunk = b""
            try:
                # read() would lose what it had gathered when it meets the cut in a damaged file.
                while more := stream.read1(CHUNK_BYTES):
                    chunk += more
                    self.size += len(more)
                    if packed and self.size > MAX_INFLATED_BYTES:
                        raise Unreadable(f"it inflates to more than {MAX_INFLATED_BYTES >> 20} MiB")
                    if len(chunk) >= CHUNK_BYTES // 2:
                        yield chunk
                        chunk = b""
            except EOFError, OSError, zlib.error:
                yield chunk
                raise
            yield chunk


def in_memory(body: bytes) -> Callable[[], io.BufferedReader]:
    return lambda: io.BufferedReader(io.BytesIO(body))


class SourceFiles:
    """The files that one source leads to: each once, so that cycles end, and within the limits."""

    def __init__(self, on_problem: OnProblem) -> None:
        self.seen: set[str] = set()
        self._on_problem = on_problem

    def new_children(self, index: Document) -> list[str]:
        new = [loc for loc in dict.fromkeys(index.children) if loc not in self.seen]
        if new and index.depth >= MAX_INDEX_DEPTH:
            self._on_problem(f"{index.name}: not followed: indexes are nested more than {MAX_INDEX_DEPTH} deep")
        elif new and len(self.seen) + len(new) > MAX_FILES:
            self._on_problem(f"{index.name}: not followed: the source has more than {MAX_FILES:,} sitemap files")
        else:
            self.seen.update(new)
            return new
        return []
