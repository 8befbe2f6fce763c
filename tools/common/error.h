/* SPDX-License-Identifier: GPL-2.0 */
/* Messages on standard error, and the exit statuses that go with them. */
#ifndef KHEAP_ERROR_H
#define KHEAP_ERROR_H

#include <glib.h>
#include <stdlib.h>

/* EXIT_FAILURE is a refused request, a failed expectation, no memory, or an unwritable file. */
#define EXIT_USAGE	2	/* a bad command line or input file */
#define EXIT_NO_MODULE	3	/* the module cannot be reached */

/* Prints "kheap: CAUSE", then @remedy, a sentence, unless it is NULL, and exits. */
G_NORETURN void fail(int status, const char *remedy, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints "kheap: MESSAGE" and goes on. */
void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The name of a positive errno, such as "ENOSPC". */
const char *errno_name(int error);

/* Exits if @result, from a libkheap call that has no reason to fail, is negative. */
int must(int result, const char *action);

#endif
