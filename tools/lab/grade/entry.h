/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What was handed in, as a tree in which an archive is one more kind of folder.
 * Archives are unpacked in memory, so no path in one can lead to a file on the disk.
 */
#ifndef GRADE_ENTRY_H
#define GRADE_ENTRY_H

#include <glib.h>
#include <stdbool.h>

/* A link is never followed: it could lead to the solutions, or to another student's work. */
enum entry_kind { ENTRY_FILE, ENTRY_FOLDER, ENTRY_ARCHIVE, ENTRY_SPECIAL };

struct entry {
	enum entry_kind kind;
	char *name;
	/* Its place on the disk, or NULL if it came out of an archive. */
	char *path;
	/* Why it cannot be read, once that has been tried. The words follow its name. */
	char *problem;

	/* Filled on demand, by the functions below. */
	GBytes *bytes;
	GPtrArray *children;
	struct quota *quota;
};

/* A path from the command line. It may be a whole class, so its limits are wider. */
struct entry *entry_open(const char *path);
/* An empty folder that is on no disk. */
struct entry *entry_new_folder(const char *name);

/* Sorted by name, and without what archivers leave behind. A file has none. */
GPtrArray *entry_children(struct entry *entry);
/* A source's text, or NULL if there is a problem. */
GBytes *entry_bytes(struct entry *entry);

static inline bool entry_is_container(const struct entry *entry)
{
	return entry->kind == ENTRY_FOLDER || entry->kind == ENTRY_ARCHIVE;
}

#endif
