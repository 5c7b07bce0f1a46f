#!/bin/sh
# Installs rayal on a node that runs one of Ray's images. `make wheel` puts this in dist/, beside the files that it reads.
# Usage: install.sh TORCH, where TORCH is `cpu`, or a CUDA release such as `cu130`.
set -eu
torch=$1
cd "$(dirname "$0")"
wheel=$(ls -t rayal-*.whl | head -n 1) # the newest: a node keeps the wheels of earlier launches

# The image's cryptography stays as it is, since its pyOpenSSL allows no newer one.
pins=$(mktemp)
left_out=$(mktemp)
trap 'rm "$pins" "$left_out"' EXIT
grep -v '^cryptography==' constraints.txt >"$pins"

# uv can take torch alone from PyTorch's own builds. The usual build brings 3 GB of CUDA to a node with no GPU.
python -m pip install --no-cache-dir uv==0.13.15

# Only `rayal package` needs the linker, which takes 400 MB.
echo ziglang >"$left_out"

# The image's boto3, which the autoscaler uses, must move with the botocore that s3fs needs.
# A rebuilt wheel may have the version that is installed already, so it is always reinstalled.
python -m uv pip install --python "$(command -v python)" --no-cache --compile-bytecode --constraint "$pins" \
    --excludes "$left_out" --torch-backend "$torch" --reinstall-package rayal "./${wheel}[s3,gcs,teacher]" boto3
