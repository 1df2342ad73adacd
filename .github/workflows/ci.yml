name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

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
      # The clients run in a sandbox, and Ubuntu keeps bubblewrap from making one by default.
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
