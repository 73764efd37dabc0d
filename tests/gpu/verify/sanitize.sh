#!/bin/sh
# sanitize.sh TOOL PROGRAM [ARGUMENT]...: runs one of compute-sanitizer's tools on our kernels.
tool=$1
shift
"$@" || exit
if ! command -v compute-sanitizer >/dev/null; then
    echo "skipped: compute-sanitizer is not on PATH"
    exit 77
fi
exec compute-sanitizer --tool "$tool" --error-exitcode 1 --print-limit 8 "$@"
