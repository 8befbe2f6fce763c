/* SPDX-License-Identifier: GPL-2.0 */
/* A tracing instance of our own, so that nobody else's tracing changes. It goes at exit. */
#ifndef KHEAP_RECORD_TRACEFS_H
#define KHEAP_RECORD_TRACEFS_H

#include <stdbool.h>

/* Makes the instance, with tracing off, and returns its trace_pipe, which does not block. */
int tracefs_begin(void);

/* Writes one of the instance's files, or exits. */
void tracefs_set(const char *file, const char *value);

/* The same, but returns false if this kernel has no such file. */
bool tracefs_try(const char *file, const char *value);

#endif
