#!/bin/sh
# Signs an .app for notarising. CERTIFICATE is a Developer ID .p12 in base64; PASSWORD opens it.
set -eu
scratch=$(mktemp -d)
keychain=$scratch/signing.keychain-db
trap 'security delete-keychain "$keychain"; rm -rf "$scratch"' EXIT

echo "$CERTIFICATE" | base64 --decode >"$scratch/certificate.p12"
security create-keychain -p "$PASSWORD" "$keychain"
security unlock-keychain -p "$PASSWORD" "$keychain"
security import "$scratch/certificate.p12" -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
security set-key-partition-list -S apple-tool:,apple: -k "$PASSWORD" "$keychain" >/dev/null
security list-keychains -d user -s "$keychain" login.keychain
codesign --force --deep --timestamp --options runtime --sign "Developer ID Application" \
    --entitlements "$(dirname "$0")/entitlements.plist" "$1"
