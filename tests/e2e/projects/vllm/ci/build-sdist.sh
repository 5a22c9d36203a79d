#!/bin/sh
set -eu
[ "$VLLM_TARGET_DEVICE" = empty ]
name=vllm-$VSPEC_VERSION
mkdir -p dist "$name"
printf 'Metadata-Version: 2.1\nName: vllm\nVersion: %s\n' "$VSPEC_VERSION" > "$name/PKG-INFO"
tar -czf "dist/$name.tar.gz" "$name"
