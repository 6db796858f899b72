def _find(path: str, sha256: str, shares_its_name: bool = False) -> str:
    """An input: beside this script, in the working folder, or where it was at the export."""
    import hashlib
    import sys
    from pathlib import Path

    name, here = Path(path).name, Path(globals().get("__file__", "notebook")).parent
    for place in (here / name, Path(name), Path(path)):
        if place.is_file():
            with place.open("rb") as file:
                differs = hashlib.file_digest(file, "sha256").hexdigest() != sha256
            if differs and shares_its_name and place != Path(path):
                continue  # it may be the other input of that name
            if Path(f"{place}-wal").is_file():
                print(f"Warning: {place} is in use, and may have changed.", file=sys.stderr)
            elif differs:
                print(f"Warning: {place} is not the file that was recorded.", file=sys.stderr)
            return str(place.absolute())
    raise SystemExit(f"Can't find {name}. Put it beside this script.")
