"""A script that prints a PDF's text as JSON: for each page its lines, cut at wide gaps.

It has a process of its own, so that a bad file can't crash, hang or fill ours.
"""

import contextlib
import json
import math
import re
import statistics
import sys
from typing import Any

_MEMORY = 2 * 2**30
# As shares of a line's height, the gaps that part two cells. A space is about a quarter.
_GAP, _GAP_WITH_NO_SPACE_TYPED = 0.7, 0.35
_LATER_DIGIT = re.compile(r"(?<=[\d.,])\d")
_SMALL = 0.87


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


def _quarter_turns(page: Any) -> int:
    """A wide table is often drawn on its side. Most of a page's letters say which way."""
    from pypdfium2 import raw

    with contextlib.closing(page.get_textpage()) as layer:
        sample = range(0, layer.count_chars(), 25)
        angles = [float(raw.FPDFText_GetCharAngle(layer, at)) for at in sample]
    return statistics.mode([round(angle / (math.pi / 2)) % 4 for angle in angles] or [0])


def _lines(page: Any) -> list[list[list[Any]]]:
    """Each line as its pieces, and each of those as its left edge, right edge and text."""
    from pypdfium2 import raw

    turns = _quarter_turns(page)
    page.set_rotation(-turns % 4 * 90)  # PDFium orders the text as it would be seen
    with contextlib.closing(page), contextlib.closing(page.get_textpage()) as layer:
        text, lines = layer.get_text_range(), list[list[list[Any]]]([[]])
        text = re.sub("[\x02\ufffe]", "-", text)  # hyphens at the ends of lines
        is_wide = max(text, default="") > "\uffff"
        is_mapped = is_wide or len(text) != layer.count_chars()
        handle, edges = layer.raw, raw.FS_RECTF()  # this runs for every word, so it skips wrappers

        def index(at: int) -> int:
            if not is_mapped:
                return at
            units = len(text[:at].encode("utf-16-le")) // 2 if is_wide else at  # as PDFium counts
            return max(int(raw.FPDFText_GetCharIndexFromTextIndex(handle, units)), 0)

        def box(at: int) -> tuple[float, float, float]:
            raw.FPDFText_GetLooseCharBox(handle, index(at), edges)
            left, low, right, high = edges.left, edges.bottom, edges.right, edges.top
            if not math.isfinite(left + low + right + high):
                return 0, 0, 0
            if turns % 2:
                left, right, low, high = low, high, left, right
            return (-right, -left, high - low) if turns in (1, 2) else (left, right, high - low)

        # PDFium adds a space at each gap. Some programs, such as TeX, type none of their own.
        spaces = [space.start() for space in re.finditer(" ", text)]
        added = {at for at in spaces if raw.FPDFText_IsGenerated(handle, index(at)) == 1}
        types_spaces = len(added) < 0.9 * len(spaces)
        tallest = 0.0
        for word in re.finditer(r"\n|\S+", text):
            if word[0] == "\n":
                lines.append([])
                continue
            (left, _, height), (_, right, _) = box(word.start()), box(word.end() - 1)
            line, said = lines[-1], word[0]
            # A small digit is a power or a footnote's mark, which would make 25 into 251.
            for n in (digit.start() for digit in _LATER_DIGIT.finditer(said)):
                if box(word.start() + n)[2] < _SMALL * box(word.start() + n - 1)[2]:
                    said = f"{said[:n]}^{said[n:]}"
                    break
            tallest = max(height, tallest) if line else height  # a ligature has a low box
            gap = _GAP_WITH_NO_SPACE_TYPED if types_spaces and word.start() - 1 in added else _GAP
            if line and left - line[-1][1] < gap * tallest:
                line[-1][1:] = max(right, line[-1][1]), f"{line[-1][2]} {said}"
            else:
                line.append([left, right, said])
    return [line for line in lines if line]


if __name__ == "__main__":
    json.dump(main(sys.argv[1], int(sys.argv[2])), sys.stdout)
