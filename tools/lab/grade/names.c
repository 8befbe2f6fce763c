// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "names.h"

#define FLAGS	(G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY)

#define ARCHIVE	"\\.(zip|7z|tgz|tar(\\.(gz|bz2|xz))?)$"
#define LAB	"lab[ _-]?(?<number>\\d{1,4})"
/* Canvas's export has STUDENT_[LATE_]USER_ATTACHMENT_FILE. An anonymous one has no STUDENT. */
#define CANVAS	"^(?<student>[^.]+?_)?\?(?<late>LATE_)?(?<user>(?<=_)\\d+|anon_[a-z0-9]+)_" \
		"(\\d+_(?<file>.+)|(text|link)\\.html)$"

#define SAFE_STEM_MAX 100

/* Compiling a pattern costs far more than matching it. Only the main thread comes here. */
static GRegex *compiled(const char *pattern)
{
	static GHashTable *regexes;

	if (!regexes)
		regexes = g_hash_table_new(NULL, NULL);
	if (!g_hash_table_contains(regexes, pattern))
		g_hash_table_insert(regexes, (void *)pattern, g_regex_new(pattern, FLAGS, 0, NULL));
	return g_hash_table_lookup(regexes, pattern);
}

static bool matches(const char *pattern, const char *name)
{
	return g_regex_match(compiled(pattern), name, 0, NULL);
}

static char *replace(const char *pattern, const char *name, const char *replacement)
{
	return g_regex_replace(compiled(pattern), name, -1, 0, replacement, 0, NULL);
}

/* NULL if the pattern does not match, or if its @group is empty. */
static char *capture(const char *pattern, const char *name, const char *group)
{
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *text = NULL;

	if (g_regex_match(compiled(pattern), name, 0, &match))
		text = g_match_info_fetch_named(match, group);
	return text && *text ? g_steal_pointer(&text) : NULL;
}

bool name_is_litter(const char *name)
{
	return matches("^\\.([_#]|git)|\\.mod\\.c$", name) ||
	       matches("^(\\.DS_Store|__MACOSX|Thumbs\\.db|desktop\\.ini|kit\\.tar\\.xz)$", name);
}

bool name_is_archive(const char *name)
{
	return matches("." ARCHIVE, name);
}

bool name_is_source(const char *name)
{
	return matches("^[^.].*\\.(c|h|kheap)(\\.txt)?$", name);
}

bool name_is_c(const char *name)
{
	return matches("^[^.].*\\.c(\\.txt)?$", name);
}

bool name_is_spare(const char *name)
{
	return matches("(?<![a-z])(old|bak|backups?|orig|original|skeletons?|te?mp)(?![a-z])",
		       name) ||
	       matches("^(\\.|(tests?\\d*|build|scratch)(\\.|$))", name);
}

bool name_is_ours(const char *name)
{
	return matches("^(Documentation|build|include|kunit|module|tools)$", name);
}

int name_lab_number(const char *name)
{
	g_autofree char *number = capture("(?<![a-z])" LAB, name, "number");

	return number ? atoi(number) : 0;
}

bool name_is_only_a_lab(const char *name)
{
	return matches("^" LAB "($|" ARCHIVE ")", name);
}

char *name_without_archive_suffix(const char *name)
{
	return replace("(?<=[^.])" ARCHIVE, name, "");
}

char *canvas_student(const char *name)
{
	g_autofree char *student = capture(CANVAS, name, "student");
	g_autofree char *user = capture(CANVAS, name, "user");

	return user ? g_strconcat(student ?: "", user, NULL) : NULL;
}

bool canvas_is_late(const char *name)
{
	g_autofree char *late = capture(CANVAS, name, "late");

	return late;
}

char *canvas_file(const char *name)
{
	return capture(CANVAS, name, "file") ?: g_strdup(name);
}

char *name_before_copying(const char *name)
{
	return replace("(?<=.)(-\\d+| ?\\(\\d+\\)|( - |[ _])copy| \\d+)*(\\.(c|h|kheap))(\\.txt)?$",
		       name, "\\3");
}

/* The grader's own files in the build all start with "submission". */
char *name_made_safe(const char *name)
{
	g_autofree char *stem = replace("\\.txt$", name, "");
	char *dot = strrchr(stem, '.');
	g_autofree char *suffix = g_ascii_strdown(dot ?: "", -1);

	stem[MIN(dot ? dot - stem : 0, SAFE_STEM_MAX)] = '\0';
	g_strcanon(stem, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-", '_');
	return g_strconcat(matches("^(submission|-|$)", stem) ? "my_" : "", stem, suffix, NULL);
}
