// SPDX-License-Identifier: GPL-2.0
/* Who handed in what. Each entry of a class becomes a submission, or a part of one. */
#include <errno.h>
#include <string.h>

#include "common/error.h"
#include "common/text.h"

#include "grade.h"
#include "names.h"

/* A submission's name is also that of its folder of reports. */
#define NAME_BYTES_MAX 200

static void add_submission(const struct course *course, GPtrArray *all, struct entry *entry,
			   const char *place)
{
	g_autofree char *name = name_without_archive_suffix(entry->name);
	struct submission *submission = g_new0(struct submission, 1);

	submission->course = course;
	submission->name = printable(name);
	submission->place = printable(place);
	submission->notes = g_string_new(NULL);
	submission->console = g_string_new(NULL);
	submission->build = (struct result){ VERDICT_PASS, .output = g_string_new(NULL) };
	sources_choose(submission, entry);
	g_ptr_array_add(all, submission);
}

static char *student_of(const struct entry *entry)
{
	return entry->kind == ENTRY_FOLDER ? NULL : canvas_student(entry->name);
}

static unsigned int count_canvas_students(struct entry *folder)
{
	g_autoptr(GHashTable) students = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							       NULL);
	GPtrArray *children = entry_children(folder);

	for (size_t i = 0; i < children->len; i++) {
		char *student = student_of(children->pdata[i]);

		if (student)
			g_hash_table_add(students, student);
	}
	return g_hash_table_size(students);
}

/*
 * Sources of its own, or folders named after labs, are signs of one student. But a class can
 * have a stray file too, so entries that look like other people's work outweigh those signs.
 */
static bool is_class(const struct course *course, struct entry *folder)
{
	unsigned int people = count_canvas_students(folder), containers = 0;
	bool has_lab_file = false, has_own_work = false;
	GPtrArray *children = entry_children(folder);

	if (is_checkout(folder))
		return false;
	for (size_t i = 0; i < children->len; i++) {
		struct entry *child = children->pdata[i];
		g_autofree char *student = student_of(child);

		if (student)
			continue;
		if (!entry_is_container(child)) {
			has_own_work |= name_is_c(child->name);
			has_lab_file |= name_is_c(child->name) && lab_file(course, child->name);
		} else if (name_is_only_a_lab(child->name)) {
			has_own_work = true;
		} else {
			containers++;
			people += !name_is_spare(child->name) && holds_c(child, 0);
		}
	}
	return has_own_work ? people > has_lab_file : people + containers > 0;
}

static void add_class(const struct course *course, GPtrArray *all, struct entry *class,
		      const char *place)
{
	g_autoptr(GHashTable) students = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	GPtrArray *children = entry_children(class);

	/* Canvas puts everyone's files side by side, so each student is given a folder. */
	for (size_t i = 0; i < children->len; i++) {
		g_autofree char *student = student_of(children->pdata[i]);
		struct entry *folder = student ? g_hash_table_lookup(students, student) : NULL;

		if (student && !folder) {
			folder = entry_new_folder(student);
			g_hash_table_insert(students, folder->name, folder);
			g_ptr_array_add(members, folder);
		}
		g_ptr_array_add(folder ? folder->children : members, children->pdata[i]);
	}
	for (size_t i = 0; i < members->len; i++) {
		struct entry *member = members->pdata[i];
		g_autofree char *inner = g_build_filename(place, member->name, NULL);

		if (count_canvas_students(member) > 1)
			add_class(course, all, member, inner);
		else
			add_submission(course, all, member, inner);
	}
}

/* An archive of a class often holds one folder, and the students are in that. */
static struct entry *unwrap(const struct course *course, struct entry *class)
{
	GPtrArray *children = entry_children(class);

	if (class->kind == ENTRY_ARCHIVE && children->len == 1 &&
	    is_class(course, children->pdata[0]))
		return children->pdata[0];
	return class;
}

void roster_add(const struct course *course, GPtrArray *all, const char *path, bool is_single)
{
	struct entry *entry = entry_open(path);

	if (!entry || !entry_is_container(entry))
		fail(EXIT_USAGE, "Name the folder or archive of a submission, or of a class.",
		     "%s: %s", path, entry ? "it is no folder or archive" : strerror(errno));
	if (!is_single && is_class(course, entry))
		add_class(course, all, unwrap(course, entry), path);
	else
		add_submission(course, all, entry, path);
}

/* Two students' folders may both be called "lab2". Then all go by their paths. */
static void make_names_unique(GPtrArray *all)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	bool has_clash = false;

	for (size_t i = 0; i < all->len; i++)
		has_clash |= !g_hash_table_add(seen, ((struct submission *)all->pdata[i])->name);
	g_hash_table_remove_all(seen);
	for (size_t i = 0; i < all->len; i++) {
		struct submission *submission = all->pdata[i];
		char *name = has_clash ? g_strdup(submission->place) : submission->name;

		g_strdelimit(name, "/", '_');
		while (strlen(name) > NAME_BYTES_MAX)
			name = g_utf8_next_char(name);
		submission->name = name;
		for (int number = 2; g_hash_table_contains(seen, submission->name); number++)
			submission->name = g_strdup_printf("%s-%d", name, number);
		g_hash_table_add(seen, submission->name);
	}
}

static void find_identical(GPtrArray *all, struct submission *submission)
{
	submission->identical = g_ptr_array_new();
	for (size_t i = 0; i < all->len && submission->fingerprint; i++) {
		struct submission *other = all->pdata[i];

		if (other != submission && !g_strcmp0(other->fingerprint, submission->fingerprint))
			g_ptr_array_add(submission->identical, other);
	}
}

void roster_close(GPtrArray *all)
{
	make_names_unique(all);
	for (size_t i = 0; i < all->len; i++)
		find_identical(all, all->pdata[i]);
}
