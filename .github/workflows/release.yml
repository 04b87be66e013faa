# Builds each system's installers on that system, installs them and runs a job with them.
# A tag such as v1.2.3 also drafts a release. Signing is skipped unless its secrets are set.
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
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The bundle needs the C library that it was built with, or a newer one.
    # The privileges are for the bare Debian's namespaces.
    container:
      image: debian:12
      options: --privileged
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make python3 bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: make dist
        env:
          MAINTAINER: ${{ vars.MAINTAINER }}
      - run: make clean-root
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist/steprail[-_]*
          if-no-files-found: error

  windows:
    runs-on: windows-latest
    timeout-minutes: 90
    env:
      SIGNING: ${{ secrets.WINDOWS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          choco install nsis --no-progress --yes
          echo 'C:\Program Files (x86)\NSIS' >>"$GITHUB_PATH"
      - run: python packaging/freeze.py
      - name: Sign the programs
        if: env.SIGNING == 'true'
        shell: pwsh
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: packaging/windows/sign.ps1 dist/steprail/*.exe
      - run: python packaging/installers.py
      - name: Sign the installer
        if: env.SIGNING == 'true'
        shell: pwsh
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: packaging/windows/sign.ps1 dist/*-setup.exe
      - name: Install, upgrade and uninstall; then install for the job
        shell: pwsh
        run: |
          $setup = (Get-Item dist/*-setup.exe).FullName
          packaging/windows/check.cmd $setup
          if ($LASTEXITCODE) { exit 1 }
          Start-Process $setup /S -Wait
      - name: Run a job, and the program that has no console
        run: |
          app=$(cygpath "$LOCALAPPDATA")/Programs/Steprail
          model=$("$app/steprail.exe" model get starter | tr -d '\r')
          packaging/job.sh "$app/steprail.exe" "$(cygpath "$model")"
          QT_QPA_PLATFORM=offscreen "$app/steprail-window.exe" demo demo.steprail
          test -s demo.png
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: dist/steprail-*
          if-no-files-found: error

  macos:
    runs-on: macos-latest
    timeout-minutes: 90
    env:
      SIGNING: ${{ secrets.MACOS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python packaging/freeze.py
      - name: Sign the app
        if: env.SIGNING == 'true'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: packaging/macos/sign.sh dist/Steprail.app
      - run: python packaging/installers.py
      - name: Notarise the disk image
        if: env.SIGNING == 'true'
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          TEAM: ${{ secrets.APPLE_TEAM_ID }}
          PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          xcrun notarytool submit dist/*.dmg --apple-id "$APPLE_ID" --team-id "$TEAM" --password "$PASSWORD" --wait
          xcrun stapler staple dist/*.dmg
      - name: Install from a kit, and run a job
        run: |
          dist/Steprail.app/Contents/MacOS/steprail kit kit --installer dist/*.dmg --model starter
          sh kit/install.sh
          codesign --verify --deep --strict ~/Applications/Steprail.app
          packaging/job.sh ~/Applications/Steprail.app/Contents/MacOS/steprail kit/models/*.gguf
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: dist/steprail-*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [linux, windows, macos]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum steprail* >SHA256SUMS
      - name: Sign the checksums
        env:
          KEY: ${{ secrets.GPG_PRIVATE_KEY }}
        run: |
          if [[ -n $KEY ]]; then
            gpg --batch --import <<<"$KEY"
            gpg --batch --armor --detach-sign SHA256SUMS
          fi
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
