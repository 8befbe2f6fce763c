#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What needs no browser. `make test-browser` does the rest.
. "$(dirname "$0")/../tap.sh"
cd "$scratch" || exit

hostile=$'<img src=x onerror=alert(1)>"\'&\001\377'
printf 'a 0 300\na 1 5000\nf 0\na 2 40\n' >"$hostile.rep"
kheap report --policy buddy,cluster --size 4K -o trace.html "$hostile.rep"
page=$(<trace.html)
equal "a picture for each policy" 2 "$(grep -c 'data:image/png;base64,iVBOR' trace.html)"
equal "a line for each in each chart" 8 "$(grep -c '^<polyline' trace.html)"
matches "the table" "buddy<td class='refused'>1<td title='4096 bytes'>4K<td title='300 bytes'>" "$page"
matches "the largest hole, step by step" "data-values='4096 2048 2048 4096 2048 '" "$page"
matches "a file's name stays text" '<h1>&lt;img src=x onerror=alert\(1\)&gt;&quot;&(apos|#39);&amp;' "$page"
equal "nothing comes from outside" "" "$(grep -E "<img|https?:|(src|href)='[^d]" trace.html)"

name=$'</script><b>&"\'\001'
printf 'heap first-fit,size=100,granule=1\nalloc %s 60\nalloc B 60\nexpect ok\nfree %s\n' \
	"$name" "$name" >steps.kheap
run kheap report steps.kheap
page=$(<steps.html)
equal "a script's page is named after it" '0 kheap: wrote steps.html' "$status $err"
matches "it has a slider" "type='range' min='1' max='4'" "$page"
matches "a block's span, with its name as text" \
	"data-span='2 3 0 60 60 1'><title>&lt;/script&gt;&lt;b&gt;&amp;" "$page"
equal "so only the page's own script ends" 1 "$(grep -c '</script>' steps.html)"
matches "a refusal" '<li class=refused><code>alloc B 60</code>' "$page"
matches "the other policies run it too" "aria-label='buddy'" "$page"

kheap report --policy best-fit -o steps.svg - <steps.kheap
kheap report --policy tlsf --figure external -o chart.svg "$hostile.rep"
check "the SVG files are well formed" xmllint --noout steps.svg chart.svg
matches "--figure" '>External fragmentation<' "$(<chart.svg)"

refuses "a mistake in a script" "standard input:2: .*'lots'" \
	kheap report -o none.html - <<<$'alloc A 1\nalloc B lots'
refuses "too long a script" 'at most 2000 steps' kheap report -o none.html - < <(yes stats)
check "neither leaves a file" test ! -e none.html

finish
