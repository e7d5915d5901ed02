name: Desktop Slicer

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  click-through:
    strategy:
      fail-fast: false
      matrix:
        slicer: ["5.10", "5.12"]
        system:
          - { runner: ubuntu-24.04, download: linux }
          - { runner: macos-15, download: macosx }
          - { runner: windows-2025, download: win }
    runs-on: ${{ matrix.system.runner }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Download Slicer
        env:
          QUERY: os=${{ matrix.system.download }}&stability=release&version=${{ matrix.slicer }}
        run: curl --fail --location --retry 3 --output "$RUNNER_TEMP/download" "https://download.slicer.org/download?$QUERY"
      - name: Install it on Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes xvfb libglu1-mesa libpulse-mainloop-glib0 libnss3 libasound2t64 qt5dxcb-plugin
          mkdir "$RUNNER_TEMP/Slicer"
          tar --extract --gzip --strip-components 1 --file "$RUNNER_TEMP/download" --directory "$RUNNER_TEMP/Slicer"
          echo "SLICER=$RUNNER_TEMP/Slicer/Slicer" >>"$GITHUB_ENV"
          Xvfb :99 -screen 0 1600x1000x24 &
          echo "DISPLAY=:99" >>"$GITHUB_ENV"
      - name: Install it on macOS
        if: runner.os == 'macOS'
        run: |
          mv "$RUNNER_TEMP/download" "$RUNNER_TEMP/Slicer.dmg"
          hdiutil attach -nobrowse -mountpoint "$RUNNER_TEMP/image" "$RUNNER_TEMP/Slicer.dmg" <<<Y
          cp -R "$RUNNER_TEMP/image/Slicer.app" "$RUNNER_TEMP"
          echo "SLICER=$RUNNER_TEMP/Slicer.app/Contents/MacOS/Slicer" >>"$GITHUB_ENV"
      - name: Install it on Windows
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Move-Item "$env:RUNNER_TEMP\download" "$env:RUNNER_TEMP\setup.exe"
          Start-Process -Wait "$env:RUNNER_TEMP\setup.exe" -ArgumentList "/S", "/D=$env:RUNNER_TEMP\Slicer"
          Add-Content $env:GITHUB_ENV "SLICER=$env:RUNNER_TEMP\Slicer\Slicer.exe"
      - name: Give Windows OpenGL without a graphics card
        if: runner.os == 'Windows'
        uses: ssciwr/setup-mesa-dist-win@v2
      - name: Click through the module
        run: |
          "$SLICER" --no-splash --testing --additional-module-paths "$GITHUB_WORKSPACE/DatasetDoctor" \
            --python-script "$GITHUB_WORKSPACE/Testing/click_through.py"
