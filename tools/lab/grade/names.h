/* SPDX-License-Identifier: GPL-2.0 */
/* What the name of a file or a folder says about it. A name may hold any bytes. */
#ifndef GRADE_NAMES_H
#define GRADE_NAMES_H

#include <glib.h>
#include <stdbool.h>

/* Editors, archivers and Kbuild leave these behind. A course's template has a kit. */
bool name_is_litter(const char *name);
bool name_is_archive(const char *name);
bool name_is_source(const char *name);
bool name_is_c(const char *name);
/* Such as fit_old.c, test.c or backup/. */
bool name_is_spare(const char *name);
/* One of the folders at the top of kheap itself. */
bool name_is_ours(const char *name);

/* 2 for "lab2", "Lab 02.zip" or "alice-lab2"; 0 if it names no lab. */
int name_lab_number(const char *name);
/* True for the first two of those, which name nobody. */
bool name_is_only_a_lab(const char *name);

char *name_without_archive_suffix(const char *name);

/* "doejane_101" for Canvas's "doejane_LATE_101_9001_fit-1.c", or else NULL. */
char *canvas_student(const char *name);
bool canvas_is_late(const char *name);
/* "fit-1.c" for that. Any other name is copied. */
char *canvas_file(const char *name);

/* "fit.c" for "fit-1.c", "fit (1).c", "fit - Copy.c" or "fit.c.txt". */
char *name_before_copying(const char *name);
/* A source's name, changed if need be into one that make and the shell can take. */
char *name_made_safe(const char *name);

#endif
