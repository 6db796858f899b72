"""Which encoding a text file is in, as chardet judges it."""

import codecs

import chardet

from workings.core.errors import UsageError
from workings.tables.options import Options, flag
from workings.tables.readers.source import MB, Source
from workings.tables.table import Account

_SAMPLE_BYTES = 200_000
_VERSION_1 = "workings-version-1"
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def detect_encoding(source: Source, options: Options, account: Account) -> str:
    """The file's encoding. A file read `like=` an earlier one is in that one's, or in Unicode."""
    earlier = options.carried.encoding if options.carried else None
    stored = earlier if options.as_released else None
    encoding = options.encoding or stored or _detected(_sample(source), earlier)
    if not options.encoding and (stored or not encoding.startswith("utf")):
        account.carried["encoding"] = encoding
        account.note(
            f"The text is not UTF-8, and was read as {encoding}",
            mend="If letters look wrong, give --encoding.",
        )
    account.detected["encoding"] = encoding
    account.briefs.append(encoding)
    return encoding


def error_handler(options: Options) -> str:
    """Decoding is strict, but a record of version 1 reads stray bytes as that version did."""
    earlier = options.carried.encoding if options.carried else None
    return _VERSION_1 if options.as_released and earlier in ("utf-8", "cp1252") else "strict"


def undecodable(error: UnicodeError) -> UsageError:
    return UsageError(
        f"it is not valid {getattr(error, 'encoding', 'text')}. "
        f"Name its encoding with {flag('encoding')}, or save it as UTF-8."
    )


def _detected(sample: bytes, earlier: str | None) -> str:
    name = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.ALL if earlier else chardet.EncodingEra.MODERN_WEB,
        include_encodings=(earlier, *_UNICODE) if earlier else None,
        no_match_encoding=earlier or "cp1252",
        compat_names=False,
    )["encoding"]
    if not name:
        raise UsageError(f"it is not a table, or not text. If it is, give {flag('encoding')}.")
    return "utf-8" if name in ("ascii", "utf-8-sig") else codecs.lookup(name).name


def _sample(source: Source) -> bytes:
    """The first line and the lines that are not ASCII, since those may come late in a file."""
    with source.open() as file:
        sample = file.readline(MB)
        while len(sample) < _SAMPLE_BYTES and (block := file.read(MB) + file.readline(MB)):
            if not block.isascii():
                sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
    return sample


def _as_version_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error(_VERSION_1, _as_version_1)
