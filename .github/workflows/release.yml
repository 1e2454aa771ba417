name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        # A bundle runs on the system that it was built on and on later ones, so these are the oldest on offer.
        include:
          - { os: ubuntu-22.04, program: dist/Warboard/warboard }
          - { os: windows-2022, program: dist/Warboard/warboard-cli.exe }
          - { os: macos-14, program: dist/Warboard.app/Contents/MacOS/warboard }
          - { os: macos-15-intel, program: dist/Warboard.app/Contents/MacOS/warboard }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Qt's libraries, which the bundle takes along
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libegl1 libgl1 libfontconfig1 libdbus-1-3 libglib2.0-0 libxkbcommon-x11-0 \
            libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0
      - name: Build
        run: |
          python -m pip install -e ".[bundle,test]"
          python -m desktop.bundle
          WARBOARD_KERNELS=build/kernels python -m pytest tests/geometry
      - name: Plan a deployment with it
        env:
          PROGRAM: ${{ matrix.program }}
          # It is made only if the bundle has to compile a kernel that it should have brought.
          WARBOARD_KERNELS: build/missed
        run: |
          "$PROGRAM" new --layout bm-take-vs-take-02 --attacker assets/armies/space-marines.txt \
            --defender assets/armies/necrons.txt -o build/game.warboard
          "$PROGRAM" deploy build/game.warboard --side attacker -o build/plan.warboard --sheet build/plan.pdf
          "$PROGRAM" checklist build/plan.warboard --side attacker
          test ! -e build/missed
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/warboard-*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: bundle
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --title "Warboard $GITHUB_REF_NAME" --notes "See docs/changelog.md." warboard-*
