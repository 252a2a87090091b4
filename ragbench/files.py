"""Read and write paths and URIs alike. Every write is atomic."""

import hashlib
import io
import os
import re
import shutil
import ssl
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import fsspec

from ragbench.errors import InputError, RagbenchError

_URI = re.compile(r"^[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_EXTRAS = {"s3": "s3", "gs": "gcs", "gcs": "gcs"}
_BLOCK_BYTES = 1 << 24
_SILENCE_S = 60


class MissingFileError(InputError):
    """There is no file at a location."""


def is_local(location: str) -> bool:
    return not _URI.match(location) or location.startswith("file://")


def join(folder: str, *names: str) -> str:
    return "/".join([folder.rstrip("/"), *names])


def resolve(location: str) -> tuple[Any, str]:
    """The fsspec file system that holds a location, and the path within it."""
    if is_local(location):
        return fsspec.filesystem("file"), str(Path(location.removeprefix("file://")).expanduser().absolute())
    scheme = location.partition("://")[0].lower()
    try:
        # Another run may be writing to the same store, so listings must be fresh.
        filesystem, path = fsspec.core.url_to_fs(location, use_listings_cache=False, **_proxy_options(scheme))
    except ImportError as error:
        remedy = f"Install ragbench[{_EXTRAS[scheme]}]." if scheme in _EXTRAS else str(error)
        raise InputError(f"{location}: {scheme}:// needs another package. {remedy}") from error
    except (ValueError, OSError) as error:
        raise InputError(f"{location}: {error}") from error
    return filesystem, path


def _proxy_options(scheme: str) -> dict[str, Any]:
    """The clients for S3 and the Hugging Face hub use the environment's proxy unasked. These two don't."""
    if scheme in ("http", "https"):
        return {"get_client": _web_session}
    return {"session_kwargs": {"trust_env": True}} if scheme in ("gs", "gcs") else {}


async def _web_session(**settings: Any) -> Any:
    import aiohttp

    # This reads SSL_CERT_FILE and SSL_CERT_DIR. A proxy's own authority is as often named by the two below.
    certificates = ssl.create_default_context()
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        with suppress(KeyError, OSError):  # Like SSL_CERT_FILE, one that can't be read adds nothing.
            certificates.load_verify_locations(os.environ[name])
    settings = {"trust_env": True, "connector": aiohttp.TCPConnector(ssl=certificates), **settings}
    return aiohttp.ClientSession(**settings)


def exists(location: str) -> bool:
    filesystem, path = resolve(location)
    try:
        return bool(filesystem.exists(path))
    except Exception as error:
        raise InputError(f"{location}: can't be reached: {error}") from error


def is_folder(location: str) -> bool:
    filesystem, path = resolve(location)
    return bool(filesystem.isdir(path))


def read_bytes(location: str, at_most: int | None = None) -> bytes:
    """A file's content. One that is missing, or larger than `at_most` bytes, is an InputError."""
    filesystem, path = resolve(location)
    # Not every web server honours ranges, so stream from the start.
    options = {"block_size": 0} if location.startswith(("http://", "https://")) else {}
    chunks: list[bytes] = []
    size = 0
    with _read_errors(location), filesystem.open(path, "rb", **options) as file:
        while (at_most is None or size <= at_most) and (chunk := file.read(_BLOCK_BYTES)):
            chunks.append(chunk)
            size += len(chunk)
    if at_most is not None and size > at_most:
        raise InputError(f"{location}: larger than the limit of {at_most / 2**20:,.0f} MiB. Split the file.")
    return b"".join(chunks)


def reading(location: str) -> IO[bytes]:
    """Open a file for random access. A failed read is an InputError, so callers can tell it from a corrupt file."""
    filesystem, path = resolve(location)
    with _read_errors(location):
        return io.BufferedReader(_Reader(location, filesystem.open(path, "rb", cache_type="none")))


def sha256(location: str) -> str:
    digest = hashlib.sha256()
    with reading(location) as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()


class _Reader(io.RawIOBase):
    def __init__(self, location: str, file: Any) -> None:
        self._location, self._file = location, file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        with _read_errors(self._location):
            return int(self._file.readinto(buffer))

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def _read_errors(location: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        # fsspec calls every failed web request a missing file.
        if location.startswith(("http://", "https://")) and (problem := _web_problem(error.__cause__)):
            raise InputError(f"{location}: can't be read: {problem}") from error
        path = resolve(location)[1]
        hint = f" (looked for {path})" if is_local(location) and path != location else ""
        raise MissingFileError(f"{location}: no such file{hint}.") from error
    except IsADirectoryError as error:
        raise InputError(f"{location}: is a folder, not a file.") from error
    except Exception as error:  # Each remote file system raises its own types.
        raise InputError(f"{location}: can't be read: {error}") from error


def _web_problem(error: BaseException | None) -> str | None:
    """Why a request failed, unless with a 404. aiohttp's own messages can quote a proxy's password."""
    import aiohttp

    proxy_remedy = "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY."
    match error:
        case aiohttp.ClientHttpProxyError() | aiohttp.ClientResponseError(status=407):
            return f"the proxy answered {error.status}. {proxy_remedy}"
        case None | aiohttp.ClientResponseError(status=404):
            return None
        case aiohttp.ClientResponseError():
            return f"the server answered {error.status}."
        case aiohttp.ClientProxyConnectionError():
            return f"the proxy at {error.host}:{error.port} can't be reached. {proxy_remedy}"
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", "unknown reason")
            return f"its certificate isn't trusted ({reason}). For a private authority, set SSL_CERT_FILE."
        case aiohttp.ClientConnectorError():
            return f"{error.host}:{error.port} can't be reached ({error.strerror}). {proxy_remedy}"
        case ValueError():
            return "this address or the proxy's isn't valid. Write a proxy as http://HOST:PORT."
    return f"the request failed ({type(error).__name__})."


def download(address: str, part: Path, progress: Callable[[int, int | None], None]) -> None:
    """Add to a local file the rest of what a web address holds. The caller must check that the two fit together.

    `progress` gets the bytes so far, and the total if the server gives one.
    """
    import aiohttp
    from fsspec.asyn import get_loop, sync

    async def transfer() -> None:
        size = part.stat().st_size if part.exists() else 0
        # A range counts the bytes as they are sent, so they must not be compressed on the way.
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={size}-"} if size else {})
        timeout = aiohttp.ClientTimeout(connect=_SILENCE_S, sock_read=_SILENCE_S)
        async with await _web_session(timeout=timeout) as session, session.get(address, headers=headers) as reply:
            if size and reply.status == 416:  # Nothing lies beyond what is here.
                return
            reply.raise_for_status()
            size = size if reply.status == 206 else 0  # A server may ignore the range.
            total = reply.content_length and size + reply.content_length
            with part.open("ab" if size else "wb") as file:
                async for block in reply.content.iter_any():
                    size += file.write(block)
                    file.flush()
                    progress(size, total)

    try:
        # On fsspec's thread, since an event loop on this one could swallow the exception that Ctrl-C raises.
        sync(get_loop(), transfer)
    except (aiohttp.ClientPayloadError, TimeoutError) as error:
        problem = "the server stopped answering" if isinstance(error, TimeoutError) else "the connection was cut"
        raise RagbenchError(f"{address} can't be downloaded: {problem}.") from error
    except (aiohttp.ClientError, ValueError) as error:
        problem = _web_problem(error) or "the server has no such file (404)."
        raise RagbenchError(f"{address} can't be downloaded: {problem}") from error
    except OSError as error:
        raise RagbenchError(f"{part}: can't be written: {error.strerror or error}.") from error


def expand(pattern: str) -> list[str] | None:
    """The files that a glob matches, in order, or None if the location isn't a glob."""
    if pattern.startswith(("http://", "https://")) or not re.search(r"[*?\[]", pattern) or exists(pattern):
        return None
    filesystem, path = resolve(pattern)
    found = sorted(name for name in filesystem.glob(path) if filesystem.isfile(name))
    if not found:
        raise InputError(f"{pattern}: matches no file.")
    return found if is_local(pattern) else [filesystem.unstrip_protocol(name) for name in found]


def sizes(folder: str) -> dict[str, int]:
    """The size of each file in a folder, by name. A folder that doesn't exist is empty."""
    filesystem, path = resolve(folder)
    try:
        if is_local(folder):
            # fsspec's own listing fails if another process deletes a file meanwhile.
            return {entry.name: _size(entry) for entry in list(os.scandir(path))}
        return {entry["name"].rpartition("/")[2]: entry["size"] for entry in filesystem.ls(path, detail=True)}
    except FileNotFoundError:
        return {}
    except Exception as error:
        raise RagbenchError(f"{folder}: can't be listed: {error}") from error


def walk(folder: str) -> list[str]:
    """Every file below a folder, as a path relative to it. A folder that doesn't exist is empty."""
    filesystem, path = resolve(folder)
    try:
        return [name.removeprefix(f"{path}/") for name in filesystem.find(path) if name.startswith(f"{path}/")]
    except Exception as error:
        raise RagbenchError(f"{folder}: can't be listed: {error}") from error


def _size(entry: os.DirEntry[str]) -> int:
    try:
        return entry.stat().st_size
    except FileNotFoundError:
        return 0


@contextmanager
def writing(location: str) -> Iterator[IO[bytes]]:
    """A file that appears whole or not at all, and leaves an older one in place if writing fails."""
    filesystem, path = resolve(location)
    try:
        with _local_file(Path(path)) if is_local(location) else _uploaded_file(filesystem, path) as file:
            yield file
    except OSError as error:
        raise RagbenchError(f"{location}: can't be written: {error.strerror or error}.") from error


def write_bytes(location: str, content: bytes) -> None:
    with writing(location) as file:
        file.write(content)


def write_text(location: str, text: str) -> None:
    write_bytes(location, text.encode())


def copy(source: str, target: str) -> None:
    try:
        with reading(source) as original, writing(target) as file:
            shutil.copyfileobj(original, file, _BLOCK_BYTES)
    except InputError as error:  # The files that ragbench copies are its own, and no input of the user's.
        raise RagbenchError(str(error)) from error


def check_writable(*folders: str) -> None:
    """Find out now, and not after hours of work, that results can't be written."""
    for folder in folders:
        probe = join(folder, f".{uuid.uuid4().hex}.probe")
        try:
            write_bytes(probe, b"probe")
        except RagbenchError as error:
            raise InputError(f"{folder}{str(error).removeprefix(probe)}") from error
        with suppress(RagbenchError):
            remove(probe)


def remove(location: str) -> None:
    filesystem, path = resolve(location)
    with _delete_errors(location):
        filesystem.rm_file(path)


def remove_folder(location: str) -> None:
    # One file at a time, since fsspec's `rm` would take brackets in the folder's name for a glob.
    for name in walk(location):
        remove(join(location, name))
    if is_local(location):
        with _delete_errors(location):
            shutil.rmtree(resolve(location)[1])


@contextmanager
def _delete_errors(location: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        pass
    except Exception as error:
        raise RagbenchError(f"{location}: can't be deleted: {error}") from error


@contextmanager
def _local_file(path: Path) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _uploaded_file(filesystem: Any, path: str) -> Iterator[IO[bytes]]:
    # An object store shows an object only once all of it has arrived.
    with tempfile.TemporaryDirectory(prefix="ragbench-") as folder:
        staged = Path(folder, "upload")
        with staged.open("wb") as file:
            yield file
        try:
            filesystem.put_file(str(staged), path)
        except Exception as error:
            raise OSError(str(error)) from error
