#!/bin/sh
set -eu
container=$(buildah from --quiet --tls-verify=false --pull-always "$1")
echo "tested $1"
printf torch-nightly=
buildah run "$container" /bin/sh -c 'cat /torch-nightly'
