# SPDX-License-Identifier: GPL-2.0
# Prints a C expression for each number, size and offset in the uapi headers.

/^#define KHEAP_/ && $2 !~ /_NAMES$/ { print $2 }
/^\tKHEAP_/ { sub(/,.*/, "", $1); print $1 }

/^struct .* \{/ { type = $1 " " $2; print "sizeof(" type ")" }
/^\};/ { type = "" }
type && /^\t[a-z_].*;/ { sub(/[[;].*/, ""); print "offsetof(" type ", " $NF ")" }
