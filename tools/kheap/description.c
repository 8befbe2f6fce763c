// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>

#include "description.h"

/* These stand inside an item, as in "on-failure = collect + compact". */
#define JOINERS "=+"

char *description_tidy(const char *text)
{
	g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", 0);
	GString *tidy = g_string_new(NULL);

	for (char **word = words; *word; word++) {
		if (**word && tidy->len && !strchr(JOINERS, tidy->str[tidy->len - 1]) &&
		    !strchr(JOINERS, **word))
			g_string_append_c(tidy, ',');
		g_string_append(tidy, *word);
	}
	return g_string_free(tidy, false);
}

const char *description_find(const char *description, const char *key)
{
	g_autofree char *start = g_strconcat(",", key, "=", NULL);
	const char *item = strcasestr(description, start);

	return item ? item + strlen(start) : NULL;
}

void description_inherit(GString *description, const char *key, const char *defaults)
{
	const char *value = description_find(defaults, key);

	if (value && !description_find(description->str, key))
		g_string_append_printf(description, ",%s=%.*s", key, (int)strcspn(value, ","),
				       value);
}
