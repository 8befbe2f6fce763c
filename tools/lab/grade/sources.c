// SPDX-License-Identifier: GPL-2.0
/*
 * Which of a submission's files are graded. Where a wrong guess could give a wrong mark,
 * no guess is made, and the submission is left for a person.
 */
#include <string.h>

#include "grade.h"
#include "names.h"

#define SOURCES_MAX	64
/* How far down folders and archives are followed. */
#define DEPTH_MAX	8
/* The rank of a folder that has the lab's file, and is where that should be. */
#define RANK_MAX	3

/* A folder with a C file in it. */
struct candidate {
	struct entry *folder;
	/* From the top of the submission, with a slash at its end. */
	char *path;
	int rank;
	bool has_lab_file;
};

struct search {
	const struct course *course;
	GArray *candidates;
	/* What could not be looked into, in sentences. */
	GString *problems;
};

const char *lab_file(const struct course *course, const char *name)
{
	g_autofree char *own = canvas_file(name);
	g_autofree char *original = name_before_copying(own);

	for (char **file = course->lab_files; *file; file++)
		if (!g_ascii_strcasecmp(*file, original))
			return *file;
	return NULL;
}

bool is_checkout(struct entry *folder)
{
	GPtrArray *children = entry_children(folder);
	unsigned int signs = 0;

	for (size_t i = 0; i < children->len; i++) {
		const char *name = ((struct entry *)children->pdata[i])->name;

		signs += !strcmp(name, "Kbuild") || !strcmp(name, "module") ||
			 !strcmp(name, "tools");
	}
	return signs == 3;
}

bool holds_c(struct entry *entry, int depth)
{
	GPtrArray *children;

	if (!entry_is_container(entry) || depth == DEPTH_MAX)
		return name_is_c(entry->name);
	children = entry_children(entry);
	for (size_t i = 0; i < children->len; i++)
		if (holds_c(children->pdata[i], depth + 1))
			return true;
	return entry->problem;
}

/* The lab's own file counts for most, and then being at the top or in a folder of this lab. */
static void consider(struct search *search, struct entry *folder, const char *path, int lab,
		     bool is_spare)
{
	bool is_other_lab = lab && lab != search->course->lab->number, has_c = false;
	struct candidate candidate = { .folder = folder };
	GPtrArray *children = entry_children(folder);

	for (size_t i = 0; i < children->len; i++) {
		const struct entry *child = children->pdata[i];

		if (entry_is_container(child) || !name_is_c(child->name))
			continue;
		has_c = true;
		candidate.has_lab_file |= !!lab_file(search->course, child->name);
	}
	if (has_c && is_other_lab && !candidate.has_lab_file)
		return;
	candidate.rank = 2 * candidate.has_lab_file + (!*path || (lab && !is_other_lab)) -
			 is_other_lab - 4 * is_spare;
	if (has_c) {
		candidate.path = g_strdup(path);
		g_array_append_val(search->candidates, candidate);
	}
}

static void explore(struct search *search, struct entry *folder, const char *path, int depth,
		    int lab, bool is_spare)
{
	GPtrArray *children = entry_children(folder);
	bool has_our_sources = is_checkout(folder);

	if (folder->problem)
		g_string_append_printf(search->problems, "%s%s %s.",
				       search->problems->len ? " " : "", folder->name,
				       folder->problem);
	consider(search, folder, path, lab, is_spare);
	for (size_t i = 0; i < children->len && depth < DEPTH_MAX; i++) {
		struct entry *child = children->pdata[i];
		g_autofree char *name = canvas_file(child->name);
		g_autofree char *inner = g_strconcat(path, child->name, "/", NULL);

		if (entry_is_container(child) && !(has_our_sources && name_is_ours(name)))
			explore(search, child, inner, depth + 1, name_lab_number(name) ?: lab,
				is_spare || name_is_spare(name));
	}
}

/* Notepad can save a file as UTF-16, which a compiler does not read. */
static GBytes *as_utf8(GBytes *bytes)
{
	size_t length;
	const char *text = g_bytes_get_data(bytes, &length);
	char *converted = NULL;

	if (length >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
		converted = g_convert(text, length, "UTF-8", "UTF-16", NULL, &length, NULL);
	return converted ? g_bytes_new_take(converted, length) : g_bytes_ref(bytes);
}

static bool contains(const struct source *source, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
	size_t length;
	const char *text = g_bytes_get_data(source->bytes, &length);

	return text && g_regex_match_full(regex, text, length, 0, 0, NULL, NULL);
}

static bool is_included(GArray *sources, const char *name)
{
	g_autofree char *pattern = g_strdup_printf("include\\s*\"\\Q%s\\E\"", name);

	for (size_t i = 0; i < sources->len; i++)
		if (contains(&g_array_index(sources, struct source, i), pattern))
			return true;
	return false;
}

/* A download or an upload may have changed the name that the lab, or an #include, expects. */
static char *name_for_build(const struct course *course, GArray *sources, const char *handed_in)
{
	g_autofree char *own = canvas_file(handed_in);
	g_autofree char *original = name_before_copying(own);
	g_autofree char *restored = name_made_safe(original);
	g_autofree char *safe = name_made_safe(own);

	if (lab_file(course, handed_in))
		return g_strdup(lab_file(course, handed_in));
	return g_strdup(!is_included(sources, safe) && is_included(sources, restored) ? restored :
											safe);
}

static bool read_sources(struct entry *folder, GArray *sources, struct result *result)
{
	GPtrArray *children = entry_children(folder);

	for (size_t i = 0; i < children->len; i++) {
		struct entry *child = children->pdata[i];
		struct source source = { .handed_in = child->name };

		if (entry_is_container(child) || !name_is_source(child->name))
			continue;
		if (sources->len == SOURCES_MAX)
			return result_fail(result, VERDICT_REVIEW,
					   "There are more than %d source files.", SOURCES_MAX);
		if (!entry_bytes(child))
			return result_fail(result, VERDICT_REVIEW, "%s %s.", child->name,
					   child->problem);
		source.bytes = as_utf8(child->bytes);
		g_array_append_val(sources, source);
	}
	return true;
}

/* Two files that stand for the same one must agree, and then one of them is enough. */
static bool name_sources(const struct course *course, GArray *sources, struct result *result)
{
	for (size_t i = 0; i < sources->len; i++) {
		struct source *source = &g_array_index(sources, struct source, i);
		struct source *earlier = (struct source *)sources->data;

		source->name = name_for_build(course, sources, source->handed_in);
		while (strcmp(earlier->name, source->name))
			earlier++;
		if (earlier == source)
			continue;
		if (!g_bytes_equal(earlier->bytes, source->bytes))
			return result_fail(result, VERDICT_REVIEW,
					   "Both '%s' and '%s' could be %s, and they differ. Keep one.",
					   earlier->handed_in, source->handed_in, source->name);
		g_array_remove_index(sources, i--);
	}
	return true;
}

static void assign_roles(const struct course *course, GArray *sources)
{
	struct source *first = (struct source *)sources->data, *end = first + sources->len;
	bool has_lab_file = false, has_other = false;

	for (struct source *source = first; source < end; source++)
		has_lab_file |= name_is_c(source->name) && lab_file(course, source->name) &&
				!g_str_has_suffix(source->name, "_test.c");
	for (struct source *source = first; source < end; source++) {
		bool has_wrong_main = (has_lab_file || !course->lab->is_program) &&
				      contains(source, "^\\s*(int|void)\\s+main\\s*\\(");

		if (!name_is_c(source->name) || lab_file(course, source->name))
			source->role = ROLE_NEEDED;
		else if (name_is_spare(source->name) || has_wrong_main)
			source->role = ROLE_SPARE;
		else
			source->role = has_lab_file ? ROLE_EXTRA : ROLE_NEEDED;
		has_other |= name_is_c(source->name) && source->role != ROLE_SPARE;
	}
	for (struct source *source = first; source < end && !has_other; source++)
		source->role = ROLE_NEEDED;
}

/* NULL if they need a person, and then @result says why. */
static GArray *take_sources(const struct course *course, struct entry *folder,
			    struct result *result)
{
	g_autoptr(GArray) sources = g_array_new(false, false, sizeof(struct source));

	if (!read_sources(folder, sources, result) || !name_sources(course, sources, result))
		return NULL;
	assign_roles(course, sources);
	return g_steal_pointer(&sources);
}

/* Names, order, spacing and spare files do not change it. */
static char *fingerprint(GArray *sources)
{
	guint64 sum = 0;

	for (size_t i = 0; i < sources->len; i++) {
		const struct source *source = &g_array_index(sources, struct source, i);
		g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
		size_t length, digest_length = 32;
		const guchar *text = g_bytes_get_data(source->bytes, &length);
		guint64 digest[4];

		for (size_t at = 0; at < length; at++)
			if (g_ascii_isgraph(text[at]))
				g_checksum_update(checksum, &text[at], 1);
		g_checksum_get_digest(checksum, (guint8 *)digest, &digest_length);
		sum += source->role == ROLE_SPARE ? 0 : digest[0];
	}
	return g_strdup_printf("%" G_GINT64_MODIFIER "x", sum);
}

static int compare_ranks(const void *one, const void *other)
{
	return ((const struct candidate *)other)->rank - ((const struct candidate *)one)->rank;
}

static const char *shown(const struct candidate *candidate)
{
	return *candidate->path ? candidate->path : "./";
}

/* An archive often lies beside its own contents. */
static bool agrees(struct submission *submission, const struct candidate *best,
		   const struct candidate *rival)
{
	g_autoptr(GArray) sources = take_sources(submission->course, rival->folder,
						 &submission->build);
	g_autofree char *print = sources ? fingerprint(sources) : NULL;

	return sources &&
	       (!strcmp(print, submission->fingerprint) ||
		result_fail(&submission->build, VERDICT_REVIEW,
			    "Both '%s' and '%s' could be this lab's work, and they differ. Keep one.",
			    shown(best), shown(rival)));
}

static void take_best(struct submission *submission, GArray *candidates)
{
	const struct candidate *best = (struct candidate *)candidates->data;

	submission->sources = take_sources(submission->course, best->folder, &submission->build);
	if (!submission->sources)
		return;
	submission->fingerprint = fingerprint(submission->sources);
	for (const struct candidate *rival = best + 1; rival < best + candidates->len; rival++) {
		if (rival->rank == best->rank && !agrees(submission, best, rival)) {
			g_clear_pointer(&submission->fingerprint, g_free);
			return;
		}
		if (rival->rank != best->rank && rival->has_lab_file)
			submission_note(submission, "Graded '%s', and not '%s'.", shown(best),
					shown(rival));
	}
}

/* A loose file of a class is like a folder with one file in it. */
static struct entry *as_folder(struct entry *entry)
{
	struct entry *folder = entry;

	if (!entry_is_container(entry)) {
		folder = entry_new_folder(entry->name);
		folder->problem = entry->problem;
		g_ptr_array_add(folder->children, entry);
	}
	return folder;
}

void sources_choose(struct submission *submission, struct entry *entry)
{
	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
	g_autoptr(GString) problems = g_string_new(NULL);
	struct search search = { submission->course, candidates, problems };
	struct entry *folder = as_folder(entry);
	GPtrArray *children = entry_children(folder);
	const struct entry *first = children->len ? children->pdata[0] : NULL;
	bool is_in_place = false;

	explore(&search, folder, "", 0, 0, false);
	g_array_sort(candidates, compare_ranks);
	if (first && canvas_is_late(first->name))
		submission_note(submission, "Canvas marks it as late.");
	/* What cannot be opened might be the work, unless that lies just where it should. */
	if (candidates->len)
		is_in_place = g_array_index(candidates, struct candidate, 0).rank == RANK_MAX;
	if (problems->len && is_in_place)
		submission_note(submission, "Left out: %s", problems->str);
	if (problems->len && !is_in_place)
		result_fail(&submission->build, VERDICT_REVIEW, "%s", problems->str);
	else if (candidates->len)
		take_best(submission, candidates);
	else if (first)
		result_fail(&submission->build, VERDICT_REVIEW,
			    "No .c file for lab %d was found, but there is '%s'%s.",
			    submission->course->lab->number, first->name,
			    children->len > 1 ? " and more" : "");
	else
		result_fail(&submission->build, "build-error", "There is no .c file.");
}
