# SPDX-License-Identifier: GPL-2.0
# Turns a solution into its skeleton. A hint becomes a TODO, and a stub stands in for the rest:
#
#   /* BEGIN SOLUTION: hint */          # BEGIN SOLUTION: hint
#   ...                                 ...
#   /* END SOLUTION: stub; */           # END SOLUTION

/BEGIN SOLUTION/ {
	unbalanced += hidden++
	sub(/BEGIN SOLUTION/, "TODO")
	print
	if (/^\/\*/)
		print ""
}

/END SOLUTION/ {
	unbalanced += !hidden--
	if (sub(/\/\* END SOLUTION: /, "") && sub(/ \*\/$/, ""))
		print
	next
}

!hidden

END {
	if (hidden || unbalanced) {
		print FILENAME ": BEGIN SOLUTION and END SOLUTION do not pair up" > "/dev/stderr"
		exit 1
	}
}
