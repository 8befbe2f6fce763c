// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <inttypes.h>
#include <json.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "row.h"

static struct json_object *put(struct json_object *row, const char *key, struct json_object *value)
{
	if (key)
		json_object_object_add_ex(row, key, value, JSON_C_OBJECT_ADD_KEY_IS_NEW |
					  JSON_C_OBJECT_KEY_IS_CONSTANT);
	else
		json_object_array_add(row, value);
	return value;
}

struct json_object *row_new(void)
{
	return json_object_new_object();
}

void row_bool(struct json_object *row, const char *key, bool value)
{
	if (row)
		put(row, key, json_object_new_boolean(value));
}

void row_change_bool(struct json_object *row, const char *key, bool value)
{
	if (row)
		json_object_set_boolean(json_object_object_get(row, key), value);
}

void row_int(struct json_object *row, const char *key, int64_t value)
{
	if (row)
		put(row, key, json_object_new_int64(value));
}

void row_u64(struct json_object *row, const char *key, uint64_t value)
{
	if (row)
		put(row, key, json_object_new_uint64(value));
}

void row_double(struct json_object *row, const char *key, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	if (!row)
		return;
	g_ascii_formatd(text, sizeof(text), "%.6g", value);
	put(row, key, isfinite(value) ? json_object_new_double_s(value, text) : NULL);
}

void row_string(struct json_object *row, const char *key, const char *value)
{
	if (row)
		row_bytes(row, key, value, strlen(value));
}

void row_bytes(struct json_object *row, const char *key, const char *bytes, size_t length)
{
	const char *end = bytes + length, *bad;
	g_autoptr(GString) text = NULL;

	if (!row)
		return;
	/* g_utf8_make_valid() would replace NUL too, which JSON can hold. */
	text = g_string_sized_new(length);
	while (!g_utf8_validate_len(bytes, end - bytes, &bad)) {
		g_string_append_len(text, bytes, bad - bytes);
		g_string_append_unichar(text, *bad ? 0xfffd : 0);
		bytes = bad + 1;
	}
	g_string_append_len(text, bytes, end - bytes);
	put(row, key, json_object_new_string_len(text->str, text->len));
}

void row_handle(struct json_object *row, const char *key, uint64_t handle)
{
	char text[sizeof("0x") + 2 * sizeof(handle)];

	snprintf(text, sizeof(text), "0x%" PRIx64, handle);
	row_string(row, key, text);
}

struct json_object *row_object(struct json_object *row, const char *key)
{
	return row ? put(row, key, json_object_new_object()) : NULL;
}

struct json_object *row_array(struct json_object *row, const char *key)
{
	return row ? put(row, key, json_object_new_array()) : NULL;
}

void row_print(struct json_object *row)
{
	if (row)
		puts(json_object_to_json_string_ext(row, JSON_C_TO_STRING_NOSLASHESCAPE));
	row_free(row);
}

void row_free(struct json_object *row)
{
	json_object_put(row);
}
