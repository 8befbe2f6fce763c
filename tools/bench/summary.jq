# SPDX-License-Identifier: GPL-2.0
# From the replay's rows to a table with geometric means, and ratios to the rivals.
def places($n): . * pow(10; $n) | round | tostring | ("0" * ($n + 1 - length) // "") + .
	| .[:-$n] + "." + .[-$n:];
def in_order: reduce .[] as $x ([]; if index([$x]) then . else . + [$x] end);

(map(.trace) | in_order) as $traces
| (map(.allocator) | in_order) as $allocators
| group_by(.allocator) as $groups
| ($groups | map({ key: .[0].allocator, value: . }) | from_entries) as $rows
| ($rows | map_values(map(.ns_per_op | log) | add / length | exp)) as $mean
| (["\(.[0].clock)/op"] + ($traces | map(split("/")[-1] | split(".")[0])) + ["mean"] | @tsv),
  ($allocators[] | [.] + ($rows[.] | map((.ns_per_op | places(1)) + if .failed > 0 then "*" else "" end))
	+ [$mean[.] | places(1)] | @tsv),
  (if any(.failed > 0) then "* Some allocations failed." else empty end),
  "",
  ([["zones", "kmalloc"], ["buddy", "drm_buddy"], ["first-fit", "drm_mm-low"],
    ["first-fit", "gen_pool-first"], ["best-fit", "drm_mm-best"], ["best-fit", "gen_pool-best"],
    ["tlsf", "drm_mm-best"]][]
	| select($mean[.[0]] and $mean[.[1]])
	| "\(.[0]) is \($mean[.[1]] / $mean[.[0]] | places(2)) times as fast as \(.[1])")
