# shellcheck shell=bash
# Python for Windows, and Wine to run it. Its packages are those of a plain install.
apt_install wine wine64
windows=$PWD/.venv/windows
if [ ! -e "$windows/python/python.exe" ]; then
    micromamba create --quiet --yes --prefix "$windows/python" --platform win-64 --channel conda-forge python=3.12
fi
python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
    >"$windows/requirements.txt"
pip install --quiet --upgrade --no-compile --no-warn-conflicts --platform win_amd64 --python-version 3.12 \
    --only-binary :all: --target "$windows/python/Lib/site-packages" \
    --requirement "$windows/requirements.txt" colorama hypothesis pytest
# Wine 8 lacks two calls that Python 3.12 makes if it finds them.
rm -f "$windows/python/DLLs/_wmi.pyd"
echo 'import _winapi; del _winapi.CopyFile2' >"$windows/python/Lib/site-packages/sitecustomize.py"
