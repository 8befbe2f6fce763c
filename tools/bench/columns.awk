# SPDX-License-Identifier: GPL-2.0
# Lines up fields: the first to the left, the rest to the right.
{
	fields[NR] = NF
	for (i = 1; i <= NF; i++) {
		cell[NR, i] = $i
		if (NF > 1 && length($i) > width[i])
			width[i] = length($i)
	}
}
END {
	for (row = 1; row <= NR; row++) {
		for (i = 1; i <= fields[row]; i++)
			printf(i == 1 ? "%-" width[i] "s" : "  %" width[i] "s", cell[row, i])
		print ""
	}
}
