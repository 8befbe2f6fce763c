/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file that a command makes, one at a time. Naming it before long work finds
 * a bad path early. The file appears, whole, at output_close(), and until then an
 * older one is untouched. A pipe, a device or standard output gets the bytes as
 * they come. Each function exits if it fails.
 */
#ifndef KHEAP_OUTPUT_H
#define KHEAP_OUTPUT_H

#include <stddef.h>

/* The exit status when a file cannot be written. It starts as EXIT_FAILURE. */
extern int output_failure_status;

/* "-" is standard output. A name that ends in ".gz" is compressed. */
void output_prepare(const char *path);

/*
 * The file will be the first of NAME.SUFFIX, NAME-2.SUFFIX... that is not in use
 * when it is closed, NAME being @source's stem.
 */
void output_prepare_unused(const char *source, const char *suffix);

void output_write(const void *bytes, size_t length);
void output_close(void);

/* The name of the file that was closed last. */
const char *output_name(void);

#endif
