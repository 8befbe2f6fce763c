# SPDX-License-Identifier: GPL-2.0
# Adds ratios to rows of COLLECTOR GRAPH SMALL LARGE, of which libgc's come first.
BEGIN { print "collector graph 100,000 1,000,000 growth of_libgc" }
$1 == "libgc" { rival[$2] = $4 }
{ printf "%s %s %d %d %.1fx %.2f\n", $1, $2, $3, $4, $4 / $3, $4 / rival[$2] }
