#!/bin/sh
# Starts the archive's `gridfold` or `report`, by the name that it is called with.
top=$(dirname "$(readlink -f "$0")")

# A vendor's driver may need a newer C++ library than ours, so ours is used only where the system's will not do.
if ldd "$top/bin/gridfold" 2>&1 | grep -q 'not found'; then
    export LD_LIBRARY_PATH="$top/lib/spare${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi
export FONTCONFIG_FILE="$top/fonts/fonts.conf"
if [ "$(basename "$0")" = report ]; then
    exec "$top/python/bin/python3" -E -B "$top/report.py" "$@"
fi
exec "$top/bin/gridfold" "$@"
