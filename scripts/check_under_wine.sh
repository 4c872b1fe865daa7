#!/usr/bin/env bash
# Runs windows_checks.py on a Windows Python under Wine, from a virtual environment.
#
#     scripts/check_under_wine.sh FOLDER
#
# It needs wine, micromamba, and python3 with pip. FOLDER takes about 1 GB, and a second run reuses it.
#
# Wine 8 lacks two things, so these stand in for them:
# - Python's _wmi module crashes, so it is hidden, and `platform` uses its older way to find the version.
# - The compiled part of current w3lib does not load, so an older w3lib in pure Python takes its place.
#
# This does not try real Windows, Ctrl-C in a console, the Windows certificate store, --render or --cluster.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:?give a folder to work in}"
cd "$1"
export WINEPREFIX="$PWD/wine" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml="
packages=venv/Lib/site-packages

[ -f python/python.exe ] || CONDA_OVERRIDE_WIN=10 micromamba create -y -q -p "$PWD/python" --platform win-64 -c conda-forge python=3.15
[ -d venv ] || wine python/python.exe -m venv --without-pip venv

# pip judges markers by the system that it runs on, so uvloop must be left out here and colorama put in.
python3 - "$project/pyproject.toml" >requirements.txt <<'PYTHON'
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    wanted = tomllib.load(file)["project"]["dependencies"]
print(*(each for each in wanted if not each.startswith(("uvloop", "w3lib"))), "colorama", "w3lib==2.3.1", sep="\n")
PYTHON
python3 -m pip install -q --upgrade --no-warn-conflicts --no-compile --platform win_amd64 --python-version 3.15 --only-binary :all: \
  --target "$packages" -r requirements.txt
echo 'import sys; sys.modules["_wmi"] = None' >"$packages/sitecustomize.py"
rm -rf "$packages/crawler"
cp -r "$project/crawler" "$packages/"

# Through pipes, since Wine's Python cannot start with some kinds of standard stream.
true | wine venv/Scripts/python.exe "$project/scripts/windows_checks.py" 2>&1 | cat
