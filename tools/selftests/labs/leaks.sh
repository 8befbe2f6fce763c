# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# For prove: no file of a hand-out earns marks in a lab, even with its policy or script renamed.
# Renaming it in the tests comes to the same, and lets one guest try it in every lab.

# tests_of LAB PREFIX [ONLY]
tests_of() {
	awk -f "$here/copy-tests.awk" -v prefix="$2" -v only="${3-}" "$lab/labs/$1.ini"
}

# earns_nothing KHEAP-GRADE-ARGUMENT...: nor may a broken build be the reason.
earns_nothing() {
	"$lab/kheap-grade" --json "$@" >leak.json &&
		jq -r '.tests[] | select(.score > 0) | "it earns marks in \(.name)"' leak.json &&
		jq -e '.score == 0 and (.output | startswith("build and load: pass"))' leak.json
}

# A skeleton is given the tests of all the labs in which a policy is written.
skeleton_earns_nothing() {
	local policy other

	{
		printf '[lab]\ntool=true\nguests=100\n\n'
		grep -ohP '\.name = "\Kmy-[a-z-]+' "$skeletons/$1"/*.c | while read -r policy; do
			for other in 2 3 4 5 6; do
				[[ $other == "$1" ]] || tests_of "$other" "$policy in lab $other: " |
					sed -E "/^(policy|run)=/s/my-[a-z-]+/$policy/"
			done
		done
	} >leak.ini
	earns_nothing --lab "$1" --private leak.ini "$skeletons/$1"
}

# Each script is tried as lab 4's, and as lab 5's.
scripts_earn_nothing() {
	local script name other

	cp -R "$skeletons/4" scripts
	find released -name '*.kheap' | sort | while read -r script; do
		name=${script//[^a-z0-9]/-}
		for other in 4:nested 5:garbage; do
			printf '[%s as %s]\nroot=true\nrun=echo %s | base64 -d >%s.kheap\nexpect=\n\n' \
				"$name" "$other" "$(base64 -w0 "$script")" "${other#*:}"
			tests_of "${other%:*}" "$name: " "${other#*:}[.]kheap"
		done
	done >leak.ini
	earns_nothing --lab 4 --private leak.ini scripts
}

# is_refused LAB FILE...: alone, or with the headers beside it, none of these can be handed in.
is_refused() {
	local number=$1 file folder

	for file in "${@:2}"; do
		folder=refused/$number/${file//\//-}
		mkdir -p "$folder"
		find "${file%/*}" -maxdepth 1 -name '*.h' -exec cp -t "$folder" {} +
		cp "$file" "$folder/answer.c"
	done
	"$lab/kheap-grade" --lab "$number" --json "refused/$number" >leak.json &&
		jq -r '"\(.score) \(.extra_data.verdict) \(.extra_data.submission)"' leak.json &&
		jq -se "length == $# - 1 and all(.score == 0)" leak.json
}

# released_with REGEX: the hand-out's C files, other than skeletons, that match.
released_with() {
	grep -rlE --include='*.c' --exclude-dir=skeletons "$1" released
}

# shellcheck disable=SC2046
prove_leaks() {
	local skeletons=released/tools/lab/skeletons number

	"$lab/kheap-lab" hand-out released
	for number in 2 3 4 5 6; do
		holds "lab $number's skeleton earns nothing in any lab" skeleton_earns_nothing $number
	done
	holds "no script earns marks in lab 4 or 5" scripts_earn_nothing
	holds "no program that makes a heap earns marks in lab 1" \
		is_refused 1 $(released_with 'KHEAP_IOC_CREATE|kheap_create\(' | xargs grep -l '^int main')
	holds "no other policy earns marks in lab 6, which takes any placement" \
		is_refused 6 $(released_with '^(static )?(const )?struct kheap_policy [a-z_]+( =|;)')
	holds "no module with a device or a buddy earns marks in lab 7" \
		is_refused 7 $(released_with 'misc_register|buddy_create') "$skeletons/3/buddy.c"
}
