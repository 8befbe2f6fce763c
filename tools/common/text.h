/* SPDX-License-Identifier: GPL-2.0 */
/* Text for people to read. */
#ifndef KHEAP_TEXT_H
#define KHEAP_TEXT_H

#include <glib.h>
#include <stdint.h>

/* A copy of a user's text that is valid UTF-8, hides nothing and cannot drive a terminal. */
char *printable(const char *text);
char *printable_bytes(const char *bytes, size_t length);
void append_printable(GString *safe, const char *bytes, size_t length);

/* The columns that valid UTF-8 takes on a terminal. */
size_t text_width(const char *text);

/* "s", or nothing for 1. */
const char *plural(uint64_t count);

#endif
