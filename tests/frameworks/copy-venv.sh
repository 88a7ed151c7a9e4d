#!/bin/bash
# copy-venv.sh FROM TO: makes TO the environment that it would be had it been installed there.
# Files are shared by hard links where the disk allows, so replace one rather than write to it.
set -euo pipefail

from=$(realpath "$1") to=$(realpath -m "$2")
cp -al "$from" "$to" 2>/dev/null || { rm -rf "$to" && cp -a "$from" "$to"; }
made_at=$(sed -n 's/^command = .* -m venv //p' "$from/pyvenv.cfg")
grep -rlIZF "$made_at" "$to/bin" "$to/pyvenv.cfg" | xargs -0 sed -i "s|$made_at|$to|g"
