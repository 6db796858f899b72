#!/bin/bash
# Runs walkthrough.py on Python for Windows, under Wine: scripts/wine.sh FOLDER [STEP...]
# FOLDER keeps that Python and Wine's files (2 GB) for the next time.
# It needs uv, micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1" && folder=$(cd "$1" && pwd) && shift
# Without these overrides, Wine would offer to download Mono and Gecko.
export WINEPREFIX="$folder/prefix" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml="
unset PYTHONPATH PYTHONDONTWRITEBYTECODE

[ -d "$folder/winpy" ] || micromamba create -qy -p "$folder/winpy" --platform win-64 -c conda-forge python=3.12
rm -f "$folder/winpy/DLLs/_wmi.pyd"  # it crashes Wine 8, and Python can do without it
[ -d "$WINEPREFIX" ] || wineboot --init

# Wine 8 lacks this library, from which programs in Rust take their random numbers.
shim="$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
[ -f "$shim" ] || x86_64-w64-mingw32-gcc -shared -o "$shim" -x c - -ladvapi32 <<'END'
int SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *data, unsigned long long size) {
    return (char)SystemFunction036(data, size);
}
END

# A virtual environment, as users have: its python.exe is only a launcher of the real one.
venv="$folder/venv"
[ -d "$venv" ] || true | wine "$folder/winpy/python.exe" -m venv --without-pip "Z:$venv" 2>&1 | cat
uv pip install --quiet --target "$venv/Lib/site-packages" --reinstall-package workings \
    --python-platform x86_64-pc-windows-msvc --python-version 3.12 \
    --constraint "$project/requirements/test.txt" "$project[mcp,postgres,server]"
cp "$venv/Lib/site-packages/bin/monty.exe" "$venv/Scripts/"  # where pip would have put it

export WINEPATH="Z:$folder/winpy;Z:$folder/winpy/Library/bin"
# NumPy needs functions that Wine's own C library lacks. A crash must not wait for a debugger.
WINEDLLOVERRIDES="$WINEDLLOVERRIDES;ucrtbase=n,b;winedbg.exe="
# Python under Wine takes only pipes for its standard streams.
true | wine "$venv/Scripts/python.exe" -u "Z:$project/scripts/walkthrough.py" "$@" 2>&1 | cat
