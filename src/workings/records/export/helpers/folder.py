def _work_on_copies(files: dict[str, str | bytes]) -> None:
    """Move to a new folder that holds the inputs, under the names that the program opens."""
    import atexit
    import os
    import shutil
    import sqlite3
    import tempfile
    from pathlib import Path

    home, folder = Path.cwd(), Path(tempfile.mkdtemp())
    for name, given in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(given, bytes):
            (folder / name).write_bytes(given)
        elif os.path.isfile(f"{given}-wal"):  # SQLite's latest changes are in that log
            source = sqlite3.connect(f"{Path(given).as_uri()}?mode=ro", uri=True)
            source.backup(copy := sqlite3.connect(folder / name))
            source.close()
            copy.close()
        else:
            shutil.copyfile(given, folder / name)
    os.chdir(folder)

    @atexit.register
    def keep_what_was_made() -> None:
        os.chdir(home)
        for name in files:
            (folder / name).unlink(missing_ok=True)
        if any(path.is_file() for path in folder.rglob("*")):
            shutil.copytree(folder, home / "workings-output", dirs_exist_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
