#!/bin/sh
# sanitize.sh TOOL PROGRAM: runs one of compute-sanitizer's tools on the checking kernels.
"$2" || exit
if ! command -v compute-sanitizer >/dev/null; then
    echo "skipped: compute-sanitizer is not on PATH"
    exit 77
fi
exec compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 8 "$2"
