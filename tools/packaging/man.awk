# SPDX-License-Identifier: GPL-2.0
# Turns help text, already escaped, into roff. "part" says what an indented line
# is: in a "list" a term and its meaning, and in "text" something to show as it is.

function fill() {
	if (verbatim)
		print ".fi"
	verbatim = 0
}

/^Usage: / { fill(); part = "text"; print ".SS " substr($0, 8); next }
/^Options:$/ { part = "list"; next }
/^Examples:$/ { part = "text"; next }
/^$/ { fill(); gap = 1; next }
/\\-\\-help  / { next }

/^  / && part == "list" {
	sub(/^ +/, "")
	match($0, /  +/)
	printf ".TP\n.B %s\n%s\n", substr($0, 1, RSTART - 1), substr($0, RSTART + RLENGTH)
	gap = 0
	next
}

{
	if (gap)
		print ".PP"
	gap = 0
	if (!/^  /)
		fill()
	else if (!verbatim++)
		print ".nf"
	print
}

END { fill() }
