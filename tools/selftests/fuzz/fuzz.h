/* SPDX-License-Identifier: GPL-2.0 */
/* What the libFuzzer targets share. Each NAME_fuzz.c is one target, and defines fuzz(). */
#ifndef KHEAP_FUZZ_H
#define KHEAP_FUZZ_H

#include "common/trace/reader.h"

/* @path is a file that holds the fuzzer's bytes. */
void fuzz(const char *path);

/*
 * Reads the file as @form, or as whichever it seems to be if that is NULL. Aborts
 * unless that gives an error, or a sound trace that survives being written and read.
 */
void fuzz_trace(const char *path, const struct trace_form *form);

#endif
