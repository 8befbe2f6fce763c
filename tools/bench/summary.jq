# SPDX-License-Identifier: GPL-2.0
# From the replay's rows to tables with geometric means, and ratios to the rivals.
def places($n): . * pow(10; $n) | round | tostring | ("0" * ($n + 1 - length) // "") + .
	| .[:-$n] + "." + .[-$n:];
def in_order: reduce .[] as $x ([]; if index([$x]) then . else . + [$x] end);
def geometric_mean: map(log) | add / length | exp;
def cost: map(.ns_per_op) | geometric_mean;
def of($allocator): map(select(.allocator == $allocator));
def on($trace): map(select(.trace == $trace));
def rivals: map(select(.allocator | test("^(kmalloc|gen_pool-.*|drm_.*|iova|maple_tree)$")));

def cell: if length == 0 then "-"
	else (cost | places(1)) + if any(.failed > 0) then "*" else "" end end;

# An allocator that sat out a workload has no mean.
def table: (map(.trace) | in_order) as $traces
	| (["\(.[0].clock)/op"] + ($traces | map(split("/")[-1] | split(".")[0])) + ["mean"] | @tsv),
	  ((map(.allocator) | in_order)[] as $name | of($name) | [on($traces[])] as $cells
		| [$name] + ($cells | map(cell))
		  + [if $cells | all(length > 0) then cost | places(1) else "-" end] | @tsv),
	  (if any(.failed > 0) then "* Some allocations failed." else empty end),
	  "";

def against($ours; $theirs): select(of($ours) != [] and of($theirs) != [])
	| "\($ours) is \((of($theirs) | cost) / (of($ours) | cost) | places(2)) times as fast as \($theirs)";

def trace_ratios: against("zones"; "kmalloc"), against("buddy"; "drm_buddy"),
	against("first-fit"; "drm_mm-low", "gen_pool-first"),
	against("best-fit"; "drm_mm-best", "gen_pool-best"), against("tlsf"; "drm_mm-best");

def driver_ratios: [(map(.trace) | in_order)[] as $trace | on($trace)
		| select(of("zones") != [] and rivals != [])
		| (rivals | group_by(.allocator) | min_by(cost)) as $best
		| { ratio: (($best | cost) / (of("zones") | cost)),
		    text: "on \($trace), \(against("zones"; $best[0].allocator))" }] as $fastest
	| $fastest[].text,
	  ($fastest | select(. != []) | map(.ratio) | geometric_mean | places(2)
		| "in the mean, zones is \(.) times as fast as the fastest rival"),
	  "on vram, \(on("vram") | against("buddy"; "drm_buddy"))";

(map(select(.seed | not)) | select(. != []) | table, trace_ratios, ""),
(map(select(.seed)) | select(. != []) | table, driver_ratios)
