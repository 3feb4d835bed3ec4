name: Windows

on:
  push:
    branches: [main]
    tags: ["*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: windows-latest
    timeout-minutes: 90
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Run the tests, then build and try the set-up program
        run: .ci/windows
        env:
          LANESMITH_WINDOWS_WORK: ${{ runner.temp }}/w # short, since Windows limits a path's length
      - uses: actions/upload-artifact@v5
        with:
          name: setup
          path: dist/Lanesmith-Setup.exe
          if-no-files-found: error
          compression-level: 0
          retention-days: 7

  release:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: setup
      - name: Attach the checked set-up program to the tag's release, or to a draft of one
        run: |
          gh release view "$TAG" >/dev/null || gh release create "$TAG" --draft --verify-tag --notes ""
          gh release upload "$TAG" Lanesmith-Setup.exe --clobber
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.ref_name }}
