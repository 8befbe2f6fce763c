# SPDX-License-Identifier: GPL-2.0
# Copies the tests of a lab's file, for use as private tests. Each name gets `prefix` in front.
#
# Only tests whose text matches `only`, and does not match `except`, are copied. If `after`
# names a test, each needs the one before it, so that they stop at the first failure.

BEGIN { RS = ""; FS = "\n" }

$1 ~ /^\[/ && $0 ~ only && !(except && $0 ~ except) {
	name = prefix substr($1, 2, length($1) - 2)
	print "[" name "]"
	if (after) {
		print "needs=" after
		after = name
	}
	for (i = 2; i <= NF; i++) {
		line = $i
		if (line ~ /^needs=/ && after)
			continue
		if (sub(/^needs=/, "needs=" prefix, line))
			gsub(/; /, "; " prefix, line)
		folder = FILENAME
		sub(/[^\/]*$/, "", folder)
		sub(/^trace=/, "trace=" folder, line)
		print line
	}
	print ""
}
