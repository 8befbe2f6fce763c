// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "common/size.h"
#include "description.h"

/* These stand inside an item, as in "on-failure = collect + compact". */
#define JOINERS "=+"
#define SEPARATORS ", \t\r\n"

/* Pages put a space or any kind of dash before "fit". */
#define FIT_PATTERN "(?<![^\\s,])(first|next|best|worst)[\\s\\p{Pd}]+fit(?![^\\s,])"
#define ANY_CASE (G_REGEX_RAW | G_REGEX_CASELESS)

static char *hyphenate_fits(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	static GRegex *fits;

	if (!fits)
		fits = g_regex_new(FIT_PATTERN, G_REGEX_CASELESS, 0, NULL);
	return g_regex_replace(fits, valid, -1, 0, "\\L\\1\\E-fit", 0, NULL);
}

static bool continues_item(const GString *tidy, const char *word)
{
	char last = tidy->str[tidy->len - 1];

	return strchr(JOINERS, last) || strchr(JOINERS, *word) ||
	       (g_ascii_isdigit(last) && is_size_unit(word) && strchr(tidy->str, ','));
}

static char *join_items(const char *text)
{
	g_auto(GStrv) words = g_strsplit_set(text, SEPARATORS, 0);
	GString *tidy = g_string_new(NULL);

	for (char **word = words; *word; word++) {
		if (**word && tidy->len && !continues_item(tidy, *word))
			g_string_append_c(tidy, ',');
		g_string_append(tidy, *word);
	}
	return g_string_free(tidy, false);
}

/* The module reads fewer spellings of a size than parse_size() does. */
static char *respell_item(const char *item, bool follows_policy)
{
	const char *equals = strchr(item, '=');
	uint64_t size;

	if (equals && equals[strspn(equals, "=" G_CSET_DIGITS)] && !parse_size(equals + 1, &size))
		return g_strdup_printf("%.*s=%s", (int)(equals - item), item,
				       size_exact(size).text);
	if (follows_policy && !parse_size(item, &size))
		return g_strdup_printf("size=%s", size_exact(size).text);
	return g_strdup(item);
}

char *description_tidy(const char *text)
{
	g_autofree char *hyphenated = hyphenate_fits(text);
	g_autofree char *joined = join_items(hyphenated);
	g_auto(GStrv) items = g_strsplit(joined, ",", 0);

	for (size_t i = 0; items[i]; i++) {
		g_autofree char *typed = items[i];

		items[i] = respell_item(typed, i == 1);
	}
	return g_strjoinv(",", items);
}

/* Does @word go on where @text stops in the middle of a fit's name, as after "buddy,next"? */
static bool completes_fit(const char *text, const char *word)
{
	return g_regex_match_simple("(^|[\\s,])(first|next|best|worst)$", text, ANY_CASE, 0) &&
	       g_regex_match_simple("^fit($|[\\s,])", word, ANY_CASE, 0);
}

char *description_argument(char **argv)
{
	g_autoptr(GString) text = g_string_new(optarg);

	while (argv[optind] && completes_fit(text->str, argv[optind]))
		g_string_append_printf(text, " %s", argv[optind++]);
	return description_tidy(text->str);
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
