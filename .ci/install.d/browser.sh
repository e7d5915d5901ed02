# shellcheck shell=bash
# The report's tests drive the system's browser, so Playwright downloads none of its own.
if ! command -v chromium >/dev/null && ! command -v google-chrome >/dev/null; then
    apt_install chromium
fi
pip install --quiet playwright
