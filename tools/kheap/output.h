/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one file that a command makes. Naming it before long work finds a bad
 * path early, and nothing is made or replaced until the first write.
 * Each function exits if it fails.
 */
#ifndef KHEAP_OUTPUT_H
#define KHEAP_OUTPUT_H

#include <stddef.h>

/* "-" is standard output. A name that ends in ".gz" is compressed. */
void output_prepare(const char *path);
void output_write(const void *bytes, size_t length);
void output_close(void);

/* The first of NAME.SUFFIX, NAME-2.SUFFIX... that is not in use, NAME being @source's stem. */
char *output_unused_name(const char *source, const char *suffix);

#endif
