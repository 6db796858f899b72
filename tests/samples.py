"""PDF, Word and zip files for tests."""

import io
import zipfile

RULE = "Freight over 30 kg costs 1.85 a kilogram."


def pdf(*pages, on_its_side=False):
    """Each page is a list of lines, and each line is text or a list of (left edge, text, size)."""
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    kids = []
    for page in pages:
        drawn = "\n".join(
            f"BT /F {size[0] if size else 10} Tf {left} {780 - 14 * n} Td ({text}) Tj ET"
            for n, line in enumerate(page)
            for left, text, *size in ([(50, line)] if isinstance(line, str) else line)
        )
        drawn = "0 1 -1 0 842 0 cm\n" * on_its_side + drawn
        objects.append(f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream")
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents {len(objects)} 0 R "
            "/Resources << /Font << /F 3 0 R >> >> >>"
        )
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<< /Type /Pages /Count {len(kids)} /Kids [{' '.join(kids)}] >>"
    text, places = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF"
    return f"{text}xref\n0 {size}\n0000000000 65535 f \n{places}{end}".encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()
