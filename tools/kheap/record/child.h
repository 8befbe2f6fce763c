/* SPDX-License-Identifier: GPL-2.0 */
/* Running a user's command, and outliving it: a signal to stop goes to the command instead. */
#ifndef KHEAP_RECORD_CHILD_H
#define KHEAP_RECORD_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Exits as a shell would if the command cannot be run. An empty command starts nothing and
 * returns 0; child_has_ended() then waits for a signal such as Ctrl-C.
 */
pid_t child_start(char **command, char **environment);

/* Waits for @milliseconds at most. Stores the exit status, or 128 plus the fatal signal. */
bool child_has_ended(pid_t child, int milliseconds, int *status);

#endif
