#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Which files the grader takes from a class as it is really handed in. Nothing is built.
. "$(dirname "$0")/../tap.sh"

cd "$scratch" || exit
mkdir -p checkout/tools/lab/{labs,skeletons/2,lib}
printf '[lab]\ntitle=fits\n[one]\npoints=1\nrun=true\nexpect=\n[one more]\nrun=true\nexpect=\n' \
	>checkout/tools/lab/labs/2.ini
touch checkout/tools/lab/skeletons/2/{fit.c,steps.kheap}
ln -s /bin/true checkout/tools/lab/lib/prepare

grader() {
	GRADE_CHECKOUT=$scratch/checkout GRADE_SCRATCH=$scratch "$top/build/user/lab/grader" --lab 2 "$@"
}

# write FILE...: each gets a text of its own.
write() {
	for file; do
		mkdir -p "$(dirname "$file")"
		echo "int x$((++files));" >"$file"
	done
}

# pack ARCHIVE FILE...
pack() {
	rm -rf packed
	mkdir -p packed "$(dirname "$1")"
	(cd packed && write "${@:2}" && zip -qr "../$1" .)
	files=$((files + $#))
}

# lists NAME EXPECTED ARG...: EXPECTED has the submissions' lines, joined by "|".
lists() {
	equal "$1" "$2" "$(grader --list "${@:3}" 2>/dev/null | grep -v '^ ' | paste -sd '|')"
}

# needs_review NAME REGEX PATH
needs_review() {
	matches "$1" "^[^:]*: needs-review .*$2" "$(grader --list --single "$3" | tr -d '\n')"
}

pack zips/alice/work.zip lab2/fit.c __MACOSX/lab2/._fit.c
pack zips/bob.zip Fit.C 'é/notes.txt'
write zips/{carol.c,README.md,.DS_Store} zips/dave/essay.pdf
mkdir zips/erin
ln -s alice zips/frank
roll='README.md: needs-review|alice: fit.c|bob: fit.c|carol.c: carol.c|dave: needs-review'
roll+='|erin: build-error|frank: needs-review'
LC_ALL=C lists "every entry of a class has a row, zips and loose files too" "$roll" zips
tar -czf class.tar.gz zips
lists "and so has every entry of its archive" "$roll" class.tar.gz

write canvas/{doejane_101_9001_fit-1.c,doejane_101_9002_steps-2.kheap,doejane_101_9003_my-1.h} \
	canvas/{roerick_LATE_102_9004_fit.c,poe_103_text.html,anon_aB3x9_9006_fit.c}
echo '#include "my.h"' >>canvas/doejane_101_9001_fit-1.c
pack canvas/zoe_104_9005_lab2-1.zip fit.c
roll='anon_aB3x9: fit.c|doejane_101: fit.c steps.kheap my.h|poe_103: needs-review'
roll+='|roerick_102: fit.c|zoe_104: fit.c'
lists "Canvas's files are sorted by student, and get their names back" "$roll" canvas
matches "a late one is noted" 'marks it as late' "$(grader --list canvas 2>&1)"
mkdir download
(cd canvas && zip -q ../download/submissions.zip ./*)
lists "Canvas's zip is a class, in a folder too" "$roll" download

write term/lab1/client.c term/lab2/fit.c term/lab6/{fit.c,contest.c}
lists "of several labs, the right one is taken" 'term: fit.c' term
matches "and another that could be it is noted" "Graded 'lab2/', and not 'lab6/'" \
	"$(grader --list term)"
rm -r term/lab[26]
needs_review "another lab's work is not marked" 'No .c file for lab 2' term

write clone/{Kbuild,module/fit/fit.c,tools/lab/skeletons/2/fit.c,lab2/{fit,mine}.c}
lists "a whole checkout is one student's" 'clone: fit.c mine.c' clone
rm -r clone/lab2
needs_review "and kheap's own sources are not taken for work" 'No .c file for lab 2' clone

write 'copied/fit (1).c' 'copied/my helper;$.c' copied/submission.c copied/old/fit.c
lists "names are mended" 'copied: fit.c my_helper__.c my_submission.c' copied
cp 'copied/fit (1).c' copied/fit.c
lists "a true copy is ignored" 'copied: fit.c my_helper__.c my_submission.c' copied
write copied/fit.c
needs_review "of two versions, none is guessed" "Both 'fit \(1\).c' and 'fit.c'" copied
write versions/{a,b}/fit.c
needs_review "nor of two folders" "Both 'a/' and 'b/'" versions
write stray/{fit.c,alice/fit.c,bob/fit.c}
lists "a stray fit.c does not hide a class" 'alice: fit.c|bob: fit.c|fit.c: fit.c' stray
lists "--single makes it one student's" 'stray: fit.c' --single stray
write same/ann/fit.c
pack same/ann.zip fit.c
lists "two of one name both stay" 'same_ann: fit.c|same_ann.zip: fit.c' same

write out.c
tar -cPf escapes.tar --transform 's|^|../|' out.c
needs_review "a path may not leave its archive" 'a path outside' escapes.tar
mkdir big linked many
truncate -s 65M zeros
zip -1q big/bomb.zip zeros
needs_review "an archive has a limit" 'more than 64 MiB' big
head -c 100 zips/bob.zip >cut.zip
needs_review "a damaged one says so" 'cannot be unpacked' cut.zip
write beside/fit.c
cp cut.zip beside
lists "but it does not stop work that is in its place" 'beside: fit.c' beside
ln -s ../out.c linked/fit.c
needs_review "a link is not followed" 'fit.c is a link' linked
zip -qry linked.zip linked
needs_review "nor is one in an archive" 'fit.c is a link' linked.zip
touch many/{1..65}.c
needs_review "sources have a limit" 'more than 64 source' many

write twins/{a/fit.c,c/fit.c,b/fit_old.c}
sed 's/ /  /; s/$/\r/' twins/a/fit.c | iconv -t UTF-16 >twins/b/fit.c
run grader --list twins
equal "identical work is flagged, however it is saved" 'a is identical to b' "$err"

run grader --single --json --csv marks.csv big linked
matches "what needs a person is listed at the end" '^linked needs a person' "$err"
prints "it has no mark in JSON" '[null,"needs-review"]' \
	jq -sc '.[0] | [.score, .extra_data.verdict]' <<<"$out"
matches "nor in the CSV, which has the cause" '^"big",,1,needs-review,,,,,,"bomb.zip unpacks' \
	"$(cat marks.csv)"

grader --test one --csv marks.csv big >/dev/null
matches "--test takes a whole name first" 'instructions,"one",identical' "$(cat marks.csv)"
refuses "an unknown test gets the list" '^  one more$' grader --test two big
refuses "marks that stop short are kept out of a CSV" 'whole marks' grader -x --csv marks.csv big
finish
