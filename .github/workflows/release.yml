# Makes a draft release from a tag. docs/releasing.md has the steps around it.
name: release

on:
  push:
    tags: ["v*"]

env:
  RUSTUP_TOOLCHAIN: "1.95"

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  # Each platform builds its own, since only a native build for Linux is linked statically.
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: python -m pip install maturin
      - run: python packaging/build.py
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          test "$(rootfence --version)" = "rootfence ${GITHUB_REF_NAME#v}"
          rootfence selftest
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  draft:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      # Every job has made npm's launcher. The last copy stays, with its checksum.
      - run: |
          mkdir dist
          for folder in built/windows-* built/macos-* built/ubuntu-*; do cp "$folder"/* dist; done
          cd dist && sha256sum --check ./*.sha256
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
