/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Output for programs: one JSON object, a row, on each line.
 *
 * A key must outlive its row, and be put only once. Every function takes a NULL
 * row and does nothing, so code need not ask whether JSON is wanted.
 */
#ifndef KHEAP_ROW_H
#define KHEAP_ROW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct json_object;

struct json_object *row_new(void);

void row_bool(struct json_object *row, const char *key, bool value);
void row_change_bool(struct json_object *row, const char *key, bool value);
void row_int(struct json_object *row, const char *key, int64_t value);
void row_u64(struct json_object *row, const char *key, uint64_t value);

/* Six significant digits. What is not finite becomes null. */
void row_double(struct json_object *row, const char *key, double value);

/* Bytes that are not UTF-8 become U+FFFD. */
void row_string(struct json_object *row, const char *key, const char *value);
void row_bytes(struct json_object *row, const char *key, const char *bytes, size_t length);

/* A string in hexadecimal, since many readers of JSON keep only 53 bits of a number. */
void row_handle(struct json_object *row, const char *key, uint64_t handle);

/* These return the new member. With a NULL key, any function appends to an array. */
struct json_object *row_object(struct json_object *row, const char *key);
struct json_object *row_array(struct json_object *row, const char *key);

/* Prints the row and frees it. */
void row_print(struct json_object *row);
void row_free(struct json_object *row);

#endif
