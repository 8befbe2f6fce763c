// SPDX-License-Identifier: GPL-2.0
/* The one parser of descriptions, for drivers, ioctls, /proc and the module's parameters. */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/overflow.h>
#include <linux/string.h>

#include "policy/core/arena.h"
#include "testable.h"
#include "description.h"

#define DEFAULT_GRANULE 8

static const char *const index_names[] = { "tree", "list", NULL };
static const char *const switch_names[] = { "off", "on", NULL };
static const char *const order_names[] = {
	[KHEAP_ORDER_ADDRESS] = "address",
	[KHEAP_ORDER_LIFO] = "lifo",
	[KHEAP_ORDER_FIFO] = "fifo",
	[KHEAP_ORDER_SMALLEST] = "smallest",
	[KHEAP_ORDER_LARGEST] = "largest",
	NULL,
};

static const char *const reclaim_names[] = {
	[KHEAP_RECLAIM_MANUAL] = "manual",
	[KHEAP_RECLAIM_REFCOUNT] = "refcount",
	[KHEAP_RECLAIM_MARK_SWEEP] = "mark-sweep",
	[KHEAP_RECLAIM_CONSERVATIVE] = "conservative",
	NULL,
};

/* The empty set, then a word for each bit of KHEAP_TRY_*. */
static const char *const failure_names[] = { "fail", "collect", "compact", "wait", NULL };

enum key_id {
	KEY_SIZE,
	KEY_GRANULE,
	KEY_INDEX,
	KEY_ORDER,
	KEY_COALESCE,
	KEY_HEADER,
	KEY_MIN_SPLIT,
	KEY_RECLAIM,
	KEY_ON_FAILURE,
	KEY_POISON,
	KEYS,
};

struct key {
	const char *name;
	/* The value is the index of one of these words or, with none, a size. */
	const char *const *words;
	u64 fallback;
	u64 min;
	u64 max;
	bool fits_only;
	/* The words but the first stand for bits, and may be joined by '+'. */
	bool is_set;
};

static const struct key keys[KEYS] = {
	[KEY_SIZE] = { "size", .min = 1, .max = KHEAP_SIZE_MAX },
	[KEY_GRANULE] = { "granule", .fallback = DEFAULT_GRANULE, .min = 1,
			  .max = KHEAP_GRANULE_MAX },
	[KEY_INDEX] = { "index", index_names, .fits_only = true },
	[KEY_ORDER] = { "order", order_names, .fits_only = true },
	[KEY_COALESCE] = { "coalesce", switch_names, .fallback = true, .fits_only = true },
	[KEY_HEADER] = { "header", .max = KHEAP_GRANULE_MAX, .fits_only = true },
	[KEY_MIN_SPLIT] = { "min-split", .max = KHEAP_GRANULE_MAX, .fits_only = true },
	[KEY_RECLAIM] = { "reclaim", reclaim_names },
	[KEY_ON_FAILURE] = { "on-failure", failure_names, .is_set = true },
	[KEY_POISON] = { "poison", switch_names },
};

struct settings {
	u64 value[KEYS];
	bool given[KEYS];
};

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

static int parse_word(const struct key *key, const char *text, u64 *value, struct kheap_why *why)
{
	for (*value = 0; key->words[*value]; (*value)++)
		if (!strcasecmp(text, key->words[*value]))
			return 0;
	kheap_refuse(why, 0, "%s=%.32s: expected one of", key->name, text);
	for (const char *const *word = key->words; *word; word++) {
		strlcat(why->text, " ", sizeof(why->text));
		strlcat(why->text, *word, sizeof(why->text));
	}
	return -EINVAL;
}

static int parse_number(const struct key *key, const char *text, u64 *value, struct kheap_why *why)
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

static int parse_set(const struct key *key, char *text, u64 *value, struct kheap_why *why)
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

static int parse_value(const struct key *key, char *text, u64 *value, struct kheap_why *why)
{
	if (!text && key->words == switch_names)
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

	for (const struct key *key = keys; key < keys + KEYS; key++) {
		if (strcasecmp(name, key->name))
			continue;
		settings->given[key - keys] = true;
		return parse_value(key, text, &settings->value[key - keys], why);
	}
	kheap_refuse(why, 0, "unknown key '%.32s': expected one of", name);
	for (const struct key *key = keys; key < keys + KEYS; key++) {
		strlcat(why->text, " ", sizeof(why->text));
		strlcat(why->text, key->name, sizeof(why->text));
	}
	return -EINVAL;
}

static int check_settings(const struct kheap_policy *policy, const struct settings *settings,
			  struct kheap_why *why)
{
	const u64 *value = settings->value;

	for (unsigned int i = 0; i < KEYS; i++)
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

static int check_reclaim(const struct kheap_description *description, struct kheap_why *why)
{
	const struct kheap_policy *policy = description->policy;
	bool conservative = kheap_is_conservative(description);

	if ((description->on_failure & KHEAP_TRY_COLLECT) && !description->reclaim)
		return kheap_refuse(why, -EINVAL,
				    "on-failure=collect cannot go with reclaim=manual");
	if ((description->reclaim || (description->on_failure & KHEAP_TRY_WAIT)) &&
	    !(policy->flags & KHEAP_POLICY_GENERAL))
		return kheap_refuse(why, -EINVAL,
				    "collecting and waiting need a policy that frees in any order, which %s does not",
				    policy->name);
	if ((conservative || description->poison) && (policy->flags & KHEAP_POLICY_CHAINED))
		return kheap_refuse(why, -EINVAL,
				    "%s needs blocks in one piece, which %s does not give",
				    conservative ? "reclaim=conservative" : "poison", policy->name);
	if ((description->on_failure & KHEAP_TRY_COMPACT) && kheap_check_movable(description, why))
		return -EINVAL;
	return 0;
}

/* Returns 0, or -EOPNOTSUPP and the reason why such a heap cannot be compacted. */
int kheap_check_movable(const struct kheap_description *description, struct kheap_why *why)
{
	const struct kheap_policy *policy = description->policy;
	const char *reason = "its rule fixes each block's place; the fits, tlsf and buddy can";

	if (kheap_is_conservative(description))
		return kheap_refuse(why, -EOPNOTSUPP,
				    "a conservative heap cannot compact: what looks like a pointer may be an integer, and must not be rewritten");
	if (policy->compact)
		return 0;
	if (policy->flags & KHEAP_POLICY_CHAINED)
		reason = "a block can use any free units, so there is nothing to gain";
	return kheap_refuse(why, -EOPNOTSUPP, "%s cannot move blocks: %s", policy->name, reason);
}

static int parse_settings(char *text, struct kheap_description *description, struct kheap_why *why)
{
	struct settings settings = {};
	const u64 *value = settings.value;
	int err = 0;

	for (unsigned int i = 0; i < KEYS; i++)
		settings.value[i] = keys[i].fallback;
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
	description->reclaim = value[KEY_RECLAIM];
	description->on_failure = value[KEY_ON_FAILURE];
	description->poison = value[KEY_POISON];
	if ((description->on_failure & KHEAP_TRY_COLLECT) && !settings.given[KEY_RECLAIM])
		description->reclaim = KHEAP_RECLAIM_MARK_SWEEP;
	err = err ?: check_settings(description->policy, &settings, why);
	return err ?: check_reclaim(description, why);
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

static size_t print_set(const struct key *key, u64 value, char *text, size_t size)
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
	const u64 value[KEYS] = {
		[KEY_SIZE] = description->size,
		[KEY_GRANULE] = description->granule,
		[KEY_INDEX] = description->fit.list,
		[KEY_ORDER] = description->fit.order,
		[KEY_COALESCE] = description->fit.coalesce,
		[KEY_HEADER] = description->fit.header,
		[KEY_MIN_SPLIT] = description->fit.min_split,
		[KEY_RECLAIM] = description->reclaim,
		[KEY_ON_FAILURE] = description->on_failure,
		[KEY_POISON] = description->poison,
	};
	size_t length = scnprintf(text, size, "%s", description->policy->name);

	for (unsigned int i = 0; i < KEYS; i++) {
		if (value[i] == keys[i].fallback && i != KEY_GRANULE)
			continue;
		if (keys[i].is_set)
			length += print_set(&keys[i], value[i], text + length, size - length);
		else if (keys[i].words)
			length += scnprintf(text + length, size - length, ",%s=%s", keys[i].name,
					    keys[i].words[value[i]]);
		else
			length += scnprintf(text + length, size - length, ",%s=%llu", keys[i].name,
					    value[i]);
	}
}
