/* SPDX-License-Identifier: GPL-2.0 */
/* Private to libkheap: keeps the program's global variables among a conservative heap's roots. */
#ifndef LIBKHEAP_GLOBALS_H
#define LIBKHEAP_GLOBALS_H

#pragma GCC visibility push(hidden)

/* Makes the globals roots of @fd, which this thread has just mapped. Returns 0 or -errno. */
int kheap_globals_follow(int fd);

/*
 * If this thread follows the globals for @fd, catches up with dlopen() and dlclose().
 * Returns 0, or -ENOBUFS if some globals are not roots, so that a collection would be unsafe.
 */
int kheap_globals_update(int fd);

#pragma GCC visibility pop

#endif
