name: ci

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

env:
  RUSTUP_TOOLCHAIN: "1.95"

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      # The clients run in a sandbox that sees only /usr, and Ubuntu keeps bubblewrap from making one by default.
      - run: sudo cp "$(command -v node)" /usr/bin/node || true
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq wine
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - run: cargo test --locked

  # The tests set their scenes with Unix's links and modes, so this job tries the binary itself.
  windows:
    runs-on: windows-2025
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - run: cargo clippy --locked -- -D warnings
      - run: cargo build --locked --release
      - run: target/release/rootfence.exe selftest

  binaries:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [linux, macos, windows]
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - run: cargo build --locked --release
      - run: target/release/rootfence selftest
      - run: |
          mkdir package
          cp target/release/rootfence README.md LICENSE package
          target/release/rootfence man > package/rootfence.1
          for shell in bash zsh fish; do target/release/rootfence completions "$shell" > "package/rootfence.$shell"; done
          tar czf "rootfence-$(uname -s)-$(uname -m).tar.gz" -C package .
      - uses: actions/upload-artifact@v4
        with:
          name: rootfence-${{ matrix.runner }}
          path: rootfence-*.tar.gz
