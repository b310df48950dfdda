name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs the glibc that it was built on. The container's stays old as the runners move on.
          - { runner: ubuntu-24.04, container: "rust:1-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "rust:1-bookworm" }
          - { runner: macos-latest }
          - { runner: windows-latest }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - run: cargo xtask release
      - run: target/release/katai verify
      # A whole run in Chrome, which it installs where there is none.
      - run: cargo xtask demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/archives/katai-*
          if-no-files-found: error

  build-cuda:
    runs-on: ubuntu-24.04
    container: nvidia/cuda:13.0.1-devel-ubuntu22.04
    env:
      # There is no GPU to ask. Kernels for this capability also run on later ones.
      CUDA_COMPUTE_CAP: "80"
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl git
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      # The stub stands in for the driver while the binary writes its completions.
      - run: ln -s /usr/local/cuda/lib64/stubs/libcuda.so /usr/lib/libcuda.so.1
      - run: cargo xtask release --cuda
      - uses: actions/upload-artifact@v4
        with:
          name: cuda
          path: target/archives/katai-*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [build, build-cuda]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      # Fails when the tag is not the version that was built.
      - run: ls "katai-${GITHUB_REF_NAME#v}"-*
      - run: sha256sum katai-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes katai-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
