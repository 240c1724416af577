# Builds a binary and a Python wheel for each platform. A tag such as v0.1.0 also puts them in a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux binary needs a glibc as new as the one that it was built with. The container has
          # Ubuntu 22.04's, which is 2.35, whatever the runner has.
          - { runner: ubuntu-24.04, container: "buildpack-deps:jammy", target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, container: "buildpack-deps:jammy", target: aarch64-unknown-linux-gnu }
          # Rust's target sets the oldest macOS that a binary runs on, and the runner does not.
          - { runner: macos-26, target: aarch64-apple-darwin }
          - { runner: macos-26-intel, target: x86_64-apple-darwin }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
      # So that the Windows binary needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install rustup, which the container lacks
        if: matrix.container
        run: |
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none --no-modify-path
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
      - name: Build
        run: cargo +stable install --locked --path . --target "$TARGET" --root installed
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$(installed/bin/skirmish --version)" = "skirmish ${GITHUB_REF_NAME#v}"
      - name: Check the shipped scenarios, and the engines against each other
        run: |
          installed/bin/skirmish check scenarios
          for engine in native interpreter; do
            installed/bin/skirmish run scenarios -n 3 --engine "$engine" --out "reports/$engine" --quiet
          done
          diff -r reports/native reports/interpreter
      - name: Pack
        run: |
          name="skirmish-$TARGET"
          mkdir "$name" dist
          cp -R installed/bin/* README.md LICENSE docs scenarios "$name"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-26, target: aarch64-apple-darwin }
          - { runner: macos-26-intel, target: x86_64-apple-darwin }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          args: --release --out dist
          rust-toolchain: stable
          maturin-version: v1.17.1
          # On Linux the action builds in a container with glibc 2.28. Other systems ignore this.
          manylinux: "2_28"
      - name: Install the wheel, and use it
        run: |
          python -m venv "$RUNNER_TEMP/fresh"
          programs=$RUNNER_TEMP/fresh/bin
          if [ "$RUNNER_OS" = Windows ]; then programs=$(cygpath "$RUNNER_TEMP")/fresh/Scripts; fi
          "$programs/python" -m pip install --no-index dist/*.whl
          bash .ci/try-package "$programs"
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - name: Pack the sources, build from them, and use the result
        run: |
          pipx run maturin==1.17.1 sdist --out dist
          python -m venv "$RUNNER_TEMP/fresh"
          "$RUNNER_TEMP/fresh/bin/pip" install dist/*.tar.gz
          .ci/try-package "$RUNNER_TEMP/fresh/bin"
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist/*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [build, wheel, sdist]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum skirmish[-_]* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes skirmish[-_]* SHA256SUMS
