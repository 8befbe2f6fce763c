/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that work on one named heap share. */
#ifndef KHEAP_NAMED_H
#define KHEAP_NAMED_H

#include <glib.h>

#include "heap/refusal.h"

/* The heap that the module makes when it is loaded. */
#define DEFAULT_HEAP "default"
#define ON_DEFAULT_HEAP "Without HEAP, the heap is '" DEFAULT_HEAP "'.\n"

/* For a command whose only operand is [HEAP]. */
const char *heap_operand(int argc, char **argv);

/* A row that names the heap, or NULL unless @json. */
struct json_object *heap_row(bool json, const char *name);

/* Prints @row with the refusal added, and exits. */
G_NORETURN void fail_refused(struct json_object *row, const char *name, struct refusal refusal);

#endif
