/* SPDX-License-Identifier: GPL-2.0 */
/* The heaps that a command is to try, as an array of descriptions. */
#ifndef KHEAP_REPLAY_CHOICE_H
#define KHEAP_REPLAY_CHOICE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/trace/trace.h"

#define OPTION_POLICY { "policy", 'p', "A,B,...", "only these; KEY=VALUE goes with the one before" }

GPtrArray *choice_new(void);

/* Adds getopt's optarg, the argument of --policy: "best-fit,index=list,buddy" is two heaps. */
void choice_add(GPtrArray *choice, char **argv);

/* Adds every general policy if none was chosen. */
void choice_default(GPtrArray *choice);

/* Exits if a heap cannot be made, so that a mistake does not follow minutes of work. */
void choice_check(const GPtrArray *choice, const struct trace *trace, uint64_t size);

/* For a policy that the user did not name: says that it is skipped, if it cannot be made. */
bool choice_can_make(const struct trace *trace, const char *description, uint64_t size);

bool choice_is_chained(const char *description);

/* An argument of --size, which cannot be 0. */
uint64_t heap_size_argument(const char *text);

#endif
