/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recorded process's end of the log. Nothing in this library may allocate, print,
 * keep a descriptor or change errno.
 */
#ifndef KHEAP_PRELOAD_WRITER_H
#define KHEAP_PRELOAD_WRITER_H

#include <stdbool.h>

#include "log.h"

#pragma GCC visibility push(hidden)

/* Maps the log, once. Without it, or after it is closed, the other functions do nothing. */
void writer_attach(void);

/* This process's number in the log. Its first call after a fork or an exec logs the process. */
uint32_t writer_process(void);

/* Waits for room if it must. Returns the entry's sequence number. */
uint32_t writer_append(enum log_kind kind, struct log_entry entry);

/* Logs a LOG_PROGRAM and its path, which is @name in @folder unless that is NULL. */
uint32_t writer_program(struct log_entry entry, const char *folder, const char *name);

/* Would a program that is given @environment load this library and find this log? */
bool writer_is_passed_on(char *const *environment);

#pragma GCC visibility pop

#endif
