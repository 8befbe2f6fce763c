/* SPDX-License-Identifier: GPL-2.0 */
/* Files and folders that are removed when the program exits, or when a signal ends it. */
#ifndef KHEAP_TEMPORARY_H
#define KHEAP_TEMPORARY_H

#include <sys/types.h>

/*
 * Makes a file in @folder whose name is @pattern, with random letters in place of its
 * XXXXXX. Stores its path, and returns a descriptor; or returns -1 and sets errno.
 */
int temporary_file(const char *folder, const char *pattern, mode_t mode, const char **path);

/* The same for a folder, which is removed after the files in it. Returns its path, or NULL. */
const char *temporary_folder(const char *folder, const char *pattern);

/* For a file that has been renamed or removed. This ends the life of the string @path. */
void temporary_forget(const char *path);

/* A signal that comes between these two calls ends the program only at the second. */
void temporary_hold_signals(void);
void temporary_release_signals(void);

/* Removes everything and dies of @signal. Another signal handler may call it. */
void temporary_die_of(int signal);

#endif
