"""A script that prints a PDF's text as JSON: for each page its lines, cut at wide gaps.

It has a process of its own, so that a bad file can't crash, hang or fill ours.
"""

import contextlib
import json
import re
import sys
from typing import Any

_MEMORY = 2 * 2**30
_GAP = 0.7  # of a line's height. A space is about a quarter of it.


def main(path: str, most_pages: int) -> dict[str, Any]:
    import pypdfium2

    with contextlib.suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    try:
        document = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        return {"locked": "password" in str(error)}
    if len(document) > most_pages:
        return {"count": len(document)}
    return {"count": len(document), "pages": [_lines(page) for page in document]}


def _lines(page: Any) -> list[list[list[Any]]]:
    """Each line as its pieces, and each of those as its left edge, right edge and text."""
    from pypdfium2.raw import FPDFText_GetCharIndexFromTextIndex as char_index

    is_upright = page.get_rotation() in (0, 180)
    with contextlib.closing(page), contextlib.closing(page.get_textpage()) as layer:
        text, lines = layer.get_text_range(), list[list[list[Any]]]([[]])
        # PDFium counts in UTF-16 units.
        is_wide = max(text, default="") > "\uffff"

        def box(at: int) -> tuple[float, float, float]:
            at = len(text[:at].encode("utf-16-le")) // 2 if is_wide else at
            left, low, right, high = layer.get_charbox(max(char_index(layer, at), 0), loose=True)
            is_across = is_upright or high - low > right - left
            return (left, right, high - low) if is_across else (low, high, right - left)

        for word in re.finditer(r"\n|\S+", text):
            if word[0] == "\n":
                lines.append([])
                continue
            (left, _, height), (_, right, _) = box(word.start()), box(word.end() - 1)
            line, said = lines[-1], re.sub("[\x02\ufffe]", "-", word[0])  # hyphens at lines' ends
            if line and left - line[-1][1] < _GAP * height:
                line[-1][1:] = max(right, line[-1][1]), f"{line[-1][2]} {said}"
            else:
                line.append([left, right, said])
    return [line for line in lines if line]


if __name__ == "__main__":
    json.dump(main(sys.argv[1], int(sys.argv[2])), sys.stdout)
