"""Which encoding a text file is in.

Detection libraries misread short Western text, the commonest case, so legacy encodings are
judged here by whether the words that they give could be words of one language.
"""

import codecs
import re
from collections.abc import Iterator

from workings.core.errors import UsageError
from workings.tables.options import Options, flag
from workings.tables.readers.source import MB, Source
from workings.tables.table import Account

STRAY_BYTES = "workings-cp1252"  # an error handler, for UTF-8 with lines pasted in from Windows
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = "àâæçéèêëîïôœùûüÿäößáíóúñãõìòåøý"
_CENTRAL = ("ąćęłńóśźż", "áčďéěíňóřšťúůýžäľĺôŕ", "áéíóöőúüű", "ăâîşţ", "čćđšž")
_LATIN = {
    "cp1252": (
        *("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíóúñüçãõâêôà", "àèéìòù", "åäöæøé", "áðéíóúýþæö"),
        "šžõäöü",
    ),
    "cp1250": _CENTRAL,
    "iso8859-2": _CENTRAL,
    "cp1254": ("çğıöşüâi̇",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
    "mac-roman": (_WESTERN,),
    "cp850": (_WESTERN,),
}
# The commoner letters of each script; for the large scripts, the first bytes of the commoner.
_ALPHABETS = {
    "cp1251": "оеаинтсрвлкмдпуяыьгзбчйі",
    "koi8-r": "оеаинтсрвлкмдпуяыьгзбчй",
    "cp866": "оеаинтсрвлкмдпуяыьгзбчй",
    "cp1253": "αοιετνησςρκπμλυάέίόήγθδ",
    "cp1255": "יוהלמארתבשנםעדחק",
    "cp1256": "اليمونرتبةعدسفهكق",
}
_FIRST_BYTES = {
    "cp932": range(0x81, 0x99),
    "cp949": range(0xB0, 0xC9),
    "gb18030": (0xA1, 0xA3, *range(0xB0, 0xD8)),
    "cp950": range(0xA1, 0xC7),
    "euc-jp": (0xA1, 0xA4, 0xA5, *range(0xB0, 0xD0)),
}
_SIGNS = "€£¥§°©®™–—‘’‚“”„«»…•·×±²³µ½¼¾ºª¿¡\xa0"
_WORD = re.compile(rb"[@-~\x80-\xff]+")


def detect_encoding(source: Source, options: Options, account: Account) -> tuple[str, str]:
    """The file's encoding, and the error handler to decode it with."""
    encoding, errors = options.encoding or _unicode_family(source.start(4096)), "strict"
    if not encoding and (sample := _not_utf8(source)) is None:
        encoding = "utf-8"
    elif not encoding:
        earlier = options.carried.encoding if options.carried else None
        encoding = _legacy(sample or b"", earlier)
        errors = STRAY_BYTES if encoding in ("utf-8", "cp1252") else "strict"
        account.carried["encoding"] = encoding
        account.note(
            "The text is UTF-8 mixed with Windows-1252"
            if encoding == "utf-8"
            else f"The text is not UTF-8, and was read as {encoding}",
            mend="If letters look wrong, give --encoding.",
        )
    account.detected["encoding"] = encoding
    account.briefs.append(encoding)
    return encoding, errors


def undecodable(error: UnicodeError) -> UsageError:
    return UsageError(
        f"it is not valid {getattr(error, 'encoding', 'text')}. "
        f"Name its encoding with {flag('encoding')}, or save it as UTF-8."
    )


def _unicode_family(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 6 and min(even, odd) < max(even, odd) / 8:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _not_utf8(source: Source) -> bytes | None:
    """Whole lines from around the first byte that is not UTF-8, if there is one."""
    with source.open() as file:
        decoder = codecs.getincrementaldecoder("utf-8")()
        while block := file.read(MB) + file.readline(MB):
            try:
                decoder.decode(block, final=len(block) < MB)
            except UnicodeDecodeError:
                return block
    return None


def _legacy(sample: bytes, earlier: str | None) -> str:
    as_utf8 = sample.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    western = len(re.findall("[\xa0-\xff\u2010-\u20ac]", as_utf8))
    if western >= broken or len(re.findall("[^\0-\x7f\ufffd]", as_utf8)) > 3 * broken:
        return "utf-8"
    words = [word for word in dict.fromkeys(_WORD.findall(sample)) if not word.isascii()][:300]
    fits = {name: _fit(words, name) for name in (*_LATIN, *_FIRST_BYTES, *_ALPHABETS)}
    fits["cp1252"] += 0.15
    if earlier in fits:
        fits[earlier] += 0.2
    return max(fits, key=fits.__getitem__)


def _fit(raw_words: list[bytes], encoding: str) -> float:
    """The share of the characters outside ASCII that are likely where they stand."""
    try:
        words = [word.decode(encoding) for word in raw_words]
    except UnicodeDecodeError:
        return -1
    letters = list(_letters(words, latin=encoding in _LATIN, cased=encoding not in _FIRST_BYTES))
    if encoding in _FIRST_BYTES:
        pairs = [letter.encode(encoding) for letter in letters]
        likely = sum(len(p) == 2 and _common_pair(p, encoding) for p in pairs)
    else:
        alphabets = _LATIN.get(encoding) or (_ALPHABETS[encoding],)
        share = [sum(c in _SIGNS or c.lower() in each for c in letters) for each in alphabets]
        likely = max(share)
        if encoding in _LATIN:  # names from several countries can share a file
            likely = (
                likely + sum(c in _SIGNS or c.lower() in "".join(alphabets) for c in letters)
            ) // 2
    return likely / max(len(letters), 1)


def _common_pair(pair: bytes, encoding: str) -> bool:
    return pair[0] in _FIRST_BYTES[encoding] and (pair[1] > 0xA0 or encoding in ("cp932", "cp950"))


def _letters(words: list[str], *, latin: bool, cased: bool) -> Iterator[str]:
    """Each character outside ASCII, or "?" for those in a word that no language would have."""
    for word in words:
        foreign = [letter for letter in word if not letter.isascii()]
        plain = sum(letter.isascii() and letter.isalpha() for letter in word)
        odd = (len(foreign) > 2 * plain + 1) if latin else plain > len(foreign) * (not cased) * 0.5
        if cased:
            tail = word[1:].replace("ß", "")
            odd |= not word.replace("ß", "").isupper() and any(
                letter.isupper() and not letter.isascii() for letter in tail
            )
            odd |= any(letter in _SIGNS and letter not in "’–—\xa0·" for letter in word[1:-1])
        yield from ("?" * len(foreign) if odd else foreign)


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error(STRAY_BYTES, _as_cp1252)
