#!/bin/sh
# As in vLLM, only the default variant's wheel has no local version.
set -eu
version=${VSPEC_VERSION:-0.0.dev0}
[ "$1" = cu130 ] || version=$version+$1
tag=cp38-abi3-manylinux_2_31_$VSPEC_ARCH
info=vllm-$version.dist-info
mkdir -p dist "$info"
printf 'Metadata-Version: 2.1\nName: vllm\nVersion: %s\n' "$version" > "$info/METADATA"
printf 'Wheel-Version: 1.0\nTag: %s\n' "$tag" > "$info/WHEEL"
python3 -IS -m zipfile -c "dist/vllm-$version-$tag.whl" "$info"
