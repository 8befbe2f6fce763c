#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# The commands that search: advise, and shrink with a heap as the judge.
. "$(dirname "$0")/../tap.sh"
cd "$scratch" || exit

kheap gen --ops 600 --lifetimes exp:40 --reallocs 10 -o mixed.rep
kheap advise --json --probes 2 mixed.rep >advice
served=$(jq -rs 'map(.description) | join(",")' advice)
smaller=$(jq -rs 'map("\(.policy),size=\(.size - .step)") | join(",")' advice)
equal "each advised heap serves, one a step smaller does not, and the best has the least total" \
	'true true true' "$(kheap compare --json --policy "$served,$smaller" mixed.rep |
		jq -rs --slurpfile advice advice '($advice | length) as $n |
			[(.[:$n] | all(.failed == 0)), (.[$n:] | length == $n and all(.failed > 0)),
			 ($advice | map(select(.policy != "cluster")) | min_by(.total).best)] | join(" ")')"

# Worst fit serves this in 23 to 26 bytes, and in 35 or more, but in none between.
printf '%s\n' 'a 0 5' 'a 1 8' 'f 0' 'a 2 4' 'a 3 4' 'a 4 5' 'f 3' 'f 2' 'a 5 9' >odd.rep
matches "bisection alone is misled" '"size":35,.*"exhaustive":false' \
	"$(kheap advise --json --probes 0 --policy worst-fit,granule=1 odd.rep)"
matches "the probes are not" '"size":23,.*"exhaustive":true' \
	"$(kheap advise --json --policy worst-fit,granule=1 odd.rep)"

run kheap advise --policy buddy,first-fit - <<<$'a 0 600\na 1 600'
equal "the last line is ready to paste" 'Smallest: first-fit,size=1200' "${out##*$'\n'}"
matches "it says what was tried" '^buddy +2K .* [0-9]+ (sizes|\(all\)), 1.2K to ' "$out"
refuses "a trace that nothing serves" 'buddy cannot serve' \
	kheap advise --policy buddy "$top/tools/selftests/trace/fixtures/huge.rep"

kheap gen --ops 1500 --lifetimes exp:100 --sizes uniform:1:1000 -o tight.rep
heap=first-fit,size=$(($(sed -n 4p tight.rep) / 8 * 8 + 2048))
run kheap shrink --heap "$heap" -o small.rep tight.rep
matches "shrink keeps the cause of a refusal" 'done.*refused \(fragmented\)' "$err"
matches "in a few lines, of which only the last fails" '"ops":[4-9],"failed":1,.*"fragmented"' \
	"$(kheap compare --json --policy "$heap" small.rep)"

run env LD_PRELOAD="$top/build/user/selftests/helpers/broken_check.so" \
	kheap shrink --heap buddy mixed.rep
equal "shrink finds the least that fails a check" 'a 0 1,a 1 1,a 2 1' "$(tail -n +5 <<<"$out" | paste -sd,)"
matches "and names the invariant" 'fails its check: three is a crowd' "$err"

finish
