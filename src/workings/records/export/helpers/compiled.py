from typing import Any


def _compiled(language: str, source: str, tables: dict[str, Any], **variables: Any) -> None:
    """Build a program with this machine's compiler, and run it with each table as NAME.csv."""
    import os
    import subprocess
    import sys
    import tempfile
    from pathlib import Path

    name, command = {
        "c": ("main.c", "gcc -std=gnu17 -O2 -pthread -o main.exe main.c -lm"),
        "cpp": ("main.cpp", "g++ -std=gnu++17 -O2 -pthread -o main.exe main.cpp"),
        "go": ("main.go", "go build -o main.exe main.go"),
        "rust": ("main.rs", "rustc --edition=2021 -O -Coverflow-checks=on -o main.exe main.rs"),
    }[language]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(source, encoding="utf-8")
        subprocess.run(command.split(), cwd=folder, check=True)
        for table, frame in tables.items():
            frame.to_csv(f"{table}.csv", index=False, mode="x")
        try:
            printed = subprocess.check_output(
                [os.path.join(folder, "main.exe")],
                stdin=subprocess.DEVNULL,
                env=os.environ | {key: str(value) for key, value in variables.items()},
            )
        finally:
            for table in tables:
                os.remove(f"{table}.csv")
    sys.stdout.write(printed.decode(errors="replace"))
