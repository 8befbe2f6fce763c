# SPDX-License-Identifier: GPL-2.0
# Lists the mutants of one file of a solution. A mutant has one small change in one line.
# Each row has the line's number, the mutant's name and the new line, with '@' between them.

function trimmed(text) {
	gsub(/^[ \t]+|[ \t]+$/, "", text)
	return text
}

function description(line) {
	if (line ~ /^;?$/)
		return "without " trimmed($0)
	if (line ~ /if \((true|false)\)/)
		return (line ~ /if \(true/ ? "always " : "never ") trimmed($0)
	return trimmed(line)
}

function emit(line) {
	if (line != $0)
		print FNR "@" name " " place ": " description(line) "@" line
}

# One mutant for each match of the pattern outside a string. "N+1" adds 1 to a number.
function replace_each(pattern, replacement,    done, rest, found) {
	for (rest = $0; match(rest, pattern); done = done found) {
		done = done substr(rest, 1, RSTART - 1)
		found = substr(rest, RSTART, RLENGTH)
		rest = substr(rest, RSTART + RLENGTH)
		if (gsub(/"/, "\"", done) % 2)
			continue
		if (replacement != "N+1")
			emit(done replacement rest)
		else if (done !~ /[A-Za-z_0-9]$/)
			emit(done (found ~ /^0./ ? "0" found + 1 : found + 1) rest)
	}
}

function swap(one, other) {
	replace_each(" " escaped(one) " ", " " other " ")
	replace_each(" " escaped(other) " ", " " one " ")
}

function escaped(operator) {
	gsub(/[+*|\/]/, "[&]", operator)
	return operator
}

function mutate_c(    is_declaration, operand) {
	is_declaration = /^\t+(const|struct|unsigned|bool|int|size_t|u8|u64|uint64_t|void) /
	# A statement that has its line to itself, or one member of an initializer.
	if (/;$/ && !is_declaration && !is_continued && !/^\t+(return|})/ || /^\t\t+return.*;$/)
		emit(";")
	if (/^\t+\.[a-z_]+ = .*,$/)
		emit("")
	if (/^\t+(} else )?if \(.*\)( {)?$/) {
		replace_each("if [(].*[)]", "if (false)")
		replace_each("if [(].*[)]", "if (true)")
	}
	swap("<", "<="); swap(">", ">="); swap("==", "!="); swap("&&", "||")
	swap("+", "-"); swap("+=", "-="); swap("*", "/"); swap("<<", ">>")
	replace_each(" < ", " > "); replace_each(" > ", " < ")
	replace_each(" [&^] ", " | "); replace_each(" [*]= ", " /= "); replace_each(" /= ", " *= ")
	replace_each("[+][+]", "--"); replace_each("--", "++")
	replace_each("[(]!", "("); replace_each(" !i", " i"); replace_each("~", "")
	operand = "[a-z_]+((->|[.])[a-z_]+)*"
	replace_each(operand " [+] ", "")
	replace_each(" [-+] " operand, "")
	replace_each("u64 ", "u32 ")
	replace_each("-E[A-Z]+", "-EIO")
	replace_each("return false", "return true")
	replace_each("[0-9]+", "N+1")
}

# A student's tests are marked by what they catch, so the change to make is to leave one out.
name ~ /_test\.c$/ {
	place = "cases"
	if (/BEGIN SOLUTION|END SOLUTION/)
		is_students = /BEGIN/
	if (is_students && /KUNIT_CASE/)
		emit("")
	next
}

name ~ /\.kheap$/ {
	place = "line " FNR
	if (!/^ *(#|$)/) {
		emit("")
		replace_each("[0-9]+", "N+1")
		replace_each(" [+] ", " - ")
		replace_each(" in=[a-z]+", "")
	}
	next
}

/^[a-z].*[(=]/ && !/;$/ {
	match($0, /[a-z_0-9]+( = |\()/)
	place = substr($0, RSTART, RLENGTH)
	sub(/[ =(]+$/, "", place)
}

/^}/ { in_body = 0 }
in_body && !/^\t*(\/\*| \*|$)/ {
	mutate_c()
	is_continued = /[,:?|&(]$/ && !/^[a-z_]+:$|^\t+(case .*|default):$/
}
/^{$/ || /^static .* = {$/ { in_body = 1 }
