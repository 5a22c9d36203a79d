#!/bin/sh
set -eu
container=$(buildah from --quiet --tls-verify=false --pull-always "$1")
echo "tested $1"
buildah run "$container" /bin/sh -c 'read -r flag < /torch-nightly; echo "torch-nightly=$flag"'
