// SPDX-License-Identifier: GPL-2.0
/* The one parser of descriptions, for drivers, ioctls, /proc and the module's parameters. */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/overflow.h>
#include <linux/string.h>

#include "policy/core/arena.h"
#include "testable.h"
#include "manager.h"

#define DEFAULT_GRANULE 8

static const char *const index_names[] = { "tree", "list", NULL };
const char *const kheap_switch_words[] = { "off", "on", NULL };
static const char *const order_names[] = {
	[KHEAP_ORDER_ADDRESS] = "address",
	[KHEAP_ORDER_LIFO] = "lifo",
	[KHEAP_ORDER_FIFO] = "fifo",
	[KHEAP_ORDER_SMALLEST] = "smallest",
	[KHEAP_ORDER_LARGEST] = "largest",
	NULL,
};

enum key_id {
	KEY_SIZE,
	KEY_GRANULE,
	KEY_INDEX,
	KEY_ORDER,
	KEY_COALESCE,
	KEY_HEADER,
	KEY_MIN_SPLIT,
	OWN_KEYS,
	KEYS = OWN_KEYS + KHEAP_MANAGER_KEYS,
};

static const struct kheap_key keys[OWN_KEYS] = {
	[KEY_SIZE] = { "size", .min = 1, .max = KHEAP_SIZE_MAX },
	[KEY_GRANULE] = { "granule", .fallback = DEFAULT_GRANULE, .min = 1,
			  .max = KHEAP_GRANULE_MAX },
	[KEY_INDEX] = { "index", index_names, .fits_only = true },
	[KEY_ORDER] = { "order", order_names, .fits_only = true },
	[KEY_COALESCE] = { "coalesce", kheap_switch_words, .fallback = true, .fits_only = true },
	[KEY_HEADER] = { "header", .max = KHEAP_GRANULE_MAX, .fits_only = true },
	[KEY_MIN_SPLIT] = { "min-split", .max = KHEAP_GRANULE_MAX, .fits_only = true },
};

struct settings {
	u64 value[KEYS];
	bool given[KEYS];
};

static unsigned int key_count(void)
{
	return kheap_manager ? KEYS : OWN_KEYS;
}

static const struct kheap_key *key_at(unsigned int i)
{
	return i < OWN_KEYS ? &keys[i] : &kheap_manager->keys[i - OWN_KEYS];
}

static bool is_bytes(const char *text)
{
	return !*text || !strcasecmp(text, "B");
}

static bool is_unit_ending(const char *text)
{
	return is_bytes(text) || !strcasecmp(text, "iB");
}

/* Like memparse(), which ignores overflow and reads 010 as 8. */
int kheap_parse_size(const char *text, u64 *size)
{
	static const char units[] = "KMGT";
	bool hex = !strncasecmp(text, "0x", 2);
	size_t length = hex ? strlen(text) : strspn(text, "0123456789");
	const char *unit = text[length] ? strchr(units, toupper(text[length])) : NULL;
	char digits[sizeof("18446744073709551615")];
	int err;

	if (length >= sizeof(digits))
		return -ERANGE;
	if (unit ? !is_unit_ending(text + length + 1) : !is_bytes(text + length))
		return -EINVAL;
	strscpy(digits, text, length + 1);
	err = kstrtou64(digits, hex ? 16 : 10, size);
	if (!err && unit && check_shl_overflow(*size, 10 * (unit - units + 1), size))
		return -ERANGE;
	return err;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_parse_size);

static void add_choice(struct kheap_why *why, const char *word)
{
	strlcat(why->text, " ", sizeof(why->text));
	strlcat(why->text, word, sizeof(why->text));
}

static int parse_word(const struct kheap_key *key, const char *text, u64 *value,
		      struct kheap_why *why)
{
	for (*value = 0; key->words[*value]; (*value)++)
		if (!strcasecmp(text, key->words[*value]))
			return 0;
	kheap_refuse(why, -EINVAL, "%s=%.32s: expected one of", key->name, text);
	for (const char *const *word = key->words; *word; word++)
		add_choice(why, *word);
	return -EINVAL;
}

static int parse_number(const struct kheap_key *key, const char *text, u64 *value,
			struct kheap_why *why)
{
	int err = kheap_parse_size(text, value);

	if (err == -EINVAL)
		return kheap_refuse(why, err, "%s=%.32s: expected a size, such as 100, 4K or 16M",
				    key->name, text);
	if (err || *value < key->min || *value > key->max)
		return kheap_refuse(why, -EINVAL, "%s=%.32s: it must be from %llu to %llu",
				    key->name, text, key->min, key->max);
	return 0;
}

static int parse_set(const struct kheap_key *key, char *text, u64 *value, struct kheap_why *why)
{
	bool joined = strchr(text, '+');

	for (*value = 0; text;) {
		u64 word;
		int err = parse_word(key, strim(strsep(&text, "+")), &word, why);

		if (err)
			return err;
		if (!word && joined)
			return kheap_refuse(why, -EINVAL, "%s=%s cannot be joined to others",
					    key->name, key->words[0]);
		*value |= BIT(word) >> 1;
	}
	return 0;
}

static int parse_value(const struct kheap_key *key, char *text, u64 *value, struct kheap_why *why)
{
	if (!text && key->words == kheap_switch_words)
		return parse_word(key, "on", value, why);
	if (!text)
		return kheap_refuse(why, -EINVAL, "%s needs a value: %s=...", key->name, key->name);
	if (key->is_set)
		return parse_set(key, text, value, why);
	return (key->words ? parse_word : parse_number)(key, strim(text), value, why);
}

static int parse_setting(char *text, struct settings *settings, struct kheap_why *why)
{
	const char *name = strim(strsep(&text, "="));

	for (unsigned int i = 0; i < key_count(); i++) {
		if (strcasecmp(name, key_at(i)->name))
			continue;
		settings->given[i] = true;
		return parse_value(key_at(i), text, &settings->value[i], why);
	}
	kheap_refuse(why, -EINVAL, "unknown key '%.32s': expected one of", name);
	for (unsigned int i = 0; i < key_count(); i++)
		add_choice(why, key_at(i)->name);
	return -EINVAL;
}

static int check_settings(const struct kheap_policy *policy, const struct settings *settings,
			  struct kheap_why *why)
{
	const u64 *value = settings->value;

	for (unsigned int i = 0; i < OWN_KEYS; i++)
		if (keys[i].fits_only && value[i] != keys[i].fallback &&
		    !(policy->flags & KHEAP_POLICY_FIT))
			return kheap_refuse(why, -EINVAL,
					    "%s= is for the sequential fits, not for %s",
					    keys[i].name, policy->name);
	if (value[KEY_GRANULE] & (value[KEY_GRANULE] - 1))
		return kheap_refuse(why, -EINVAL, "granule=%llu: it must be a power of two",
				    value[KEY_GRANULE]);
	if (value[KEY_ORDER] != KHEAP_ORDER_ADDRESS && settings->given[KEY_INDEX] &&
	    !value[KEY_INDEX])
		return kheap_refuse(why, -EINVAL, "order=%s needs index=list",
				    order_names[value[KEY_ORDER]]);
	return 0;
}

static int parse_settings(char *text, struct kheap_description *description, struct kheap_why *why)
{
	struct settings settings = {};
	const u64 *value = settings.value;
	int err = 0;

	for (unsigned int i = 0; i < key_count(); i++)
		settings.value[i] = key_at(i)->fallback;
	while (text && !err)
		err = parse_setting(strsep(&text, ","), &settings, why);

	description->size = value[KEY_SIZE];
	description->granule = value[KEY_GRANULE];
	description->fit = (struct kheap_fit_options){
		.header = value[KEY_HEADER],
		.min_split = value[KEY_MIN_SPLIT],
		.order = value[KEY_ORDER],
		.list = value[KEY_INDEX] || value[KEY_ORDER] != KHEAP_ORDER_ADDRESS,
		.coalesce = value[KEY_COALESCE],
	};
	for (unsigned int i = 0; i < KHEAP_MANAGER_KEYS; i++) {
		description->manager_values[i] = value[OWN_KEYS + i];
		description->manager_given[i] = settings.given[OWN_KEYS + i];
	}
	return err ?: check_settings(description->policy, &settings, why);
}

/* On success, the caller must kheap_policy_put() the description's policy. */
int kheap_description_parse(const char *text, struct kheap_description *description,
			    struct kheap_why *why)
{
	char copy[KHEAP_DESCRIPTION_MAX], *rest = copy;
	const char *name;
	int err;

	if (strscpy(copy, text, sizeof(copy)) < 0)
		return kheap_refuse(why, -EINVAL, "a description has at most %zu characters",
				    sizeof(copy) - 1);
	name = strim(strsep(&rest, ","));
	description->policy = kheap_policy_get(name);
	if (!description->policy)
		return kheap_refuse(why, -EINVAL,
				    "unknown policy '%.32s': /proc/kheap/policies lists them",
				    name);
	err = parse_settings(rest, description, why);
	if (err)
		kheap_policy_put(description->policy);
	return err;
}

static size_t print_set(const struct kheap_key *key, u64 value, char *text, size_t size)
{
	size_t length = scnprintf(text, size, ",%s", key->name);

	for (u64 left = value; left; left &= left - 1)
		length += scnprintf(text + length, size - length, "%c%s", left == value ? '=' : '+',
				    key->words[__ffs64(left) + 1]);
	return length;
}

/* Write the description with its size and granule, and the keys that are not at their default. */
void kheap_description_print(const struct kheap_description *description, char *text, size_t size)
{
	u64 value[KEYS] = {
		[KEY_SIZE] = description->size,
		[KEY_GRANULE] = description->granule,
		[KEY_INDEX] = description->fit.list,
		[KEY_ORDER] = description->fit.order,
		[KEY_COALESCE] = description->fit.coalesce,
		[KEY_HEADER] = description->fit.header,
		[KEY_MIN_SPLIT] = description->fit.min_split,
	};
	size_t length = scnprintf(text, size, "%s", description->policy->name);

	memcpy(value + OWN_KEYS, description->manager_values, sizeof(description->manager_values));
	for (unsigned int i = 0; i < key_count(); i++) {
		const struct kheap_key *key = key_at(i);

		if (value[i] == key->fallback && i != KEY_GRANULE)
			continue;
		if (key->is_set)
			length += print_set(key, value[i], text + length, size - length);
		else if (key->words)
			length += scnprintf(text + length, size - length, ",%s=%s", key->name,
					    key->words[value[i]]);
		else
			length += scnprintf(text + length, size - length, ",%s=%llu", key->name,
					    value[i]);
	}
}
