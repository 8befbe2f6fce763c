// SPDX-License-Identifier: GPL-2.0
/* The limits on each user, and an account for each user who has a heap. */
#include <linux/capability.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sysfs.h>
#include <linux/user_namespace.h>

#include "region.h"
#include "account.h"
#include "description.h"

/* Unless user_region= is given, a user may have this share of the region. */
#define REGION_SHARE	4
#define UNSET		U64_MAX

struct kheap_limit kheap_limits[KHEAP_RESOURCES] = {
	[KHEAP_USER_REGION] = { "user_region", UNSET },
	[KHEAP_USER_HEAPS] = { "user_heaps", 64 },
	[KHEAP_USER_BLOCKS] = { "user_blocks", SZ_1M },
	[KHEAP_USER_BOOKKEEPING] = { "user_bookkeeping", SZ_128M },
	[KHEAP_USER_LIST_BOOKKEEPING] = { "user_list_bookkeeping", SZ_8M },
	[KHEAP_USER_WAITERS] = { "user_waiters", 1024 },
};

static int set_limit(const char *text, const struct kernel_param *parameter)
{
	struct kheap_limit *limit = parameter->arg;
	char *copy = kstrdup(text, GFP_KERNEL);
	u64 value;
	int err = copy ? kheap_parse_size(strim(copy), &value) : -ENOMEM;

	kfree(copy);
	if (!err)
		WRITE_ONCE(limit->value, min_t(u64, value, S64_MAX));
	return err;
}

static int get_limit(char *text, const struct kernel_param *parameter)
{
	const struct kheap_limit *limit = parameter->arg;

	return sysfs_emit(text, "%llu\n", READ_ONCE(limit->value));
}

static const struct kernel_param_ops limit_ops = { .set = set_limit, .get = get_limit };

module_param_cb(user_region, &limit_ops, &kheap_limits[KHEAP_USER_REGION], 0644);
MODULE_PARM_DESC(user_region, "bytes of the region for each user (default a quarter of it)");
module_param_cb(user_heaps, &limit_ops, &kheap_limits[KHEAP_USER_HEAPS], 0644);
MODULE_PARM_DESC(user_heaps, "heaps for each user (default 64)");
module_param_cb(user_blocks, &limit_ops, &kheap_limits[KHEAP_USER_BLOCKS], 0644);
MODULE_PARM_DESC(user_blocks, "room for blocks in each user's tables of handles (default 1M)");
module_param_cb(user_bookkeeping, &limit_ops, &kheap_limits[KHEAP_USER_BOOKKEEPING], 0644);
MODULE_PARM_DESC(user_bookkeeping, "bytes of kernel memory for each user's records (default 128M)");
module_param_cb(user_list_bookkeeping, &limit_ops, &kheap_limits[KHEAP_USER_LIST_BOOKKEEPING],
		0644);
MODULE_PARM_DESC(user_list_bookkeeping, "the same, for heaps with index=list (default 8M)");
module_param_cb(user_waiters, &limit_ops, &kheap_limits[KHEAP_USER_WAITERS], 0644);
MODULE_PARM_DESC(user_waiters, "waiting requests for each user (default 1024)");

static DEFINE_MUTEX(accounts_lock);
static LIST_HEAD(accounts);

void kheap_limits_init(u64 region_size)
{
	struct kheap_limit *limit = &kheap_limits[KHEAP_USER_REGION];

	if (limit->value == UNSET)
		limit->value = round_up(region_size / REGION_SHARE, (u64)PAGE_SIZE);
}

/*
 * A user who makes a namespace may act there under many subordinate IDs, so all that is done in it
 * counts as theirs. A namespace that root made may hold several users, each with limits.
 */
static kuid_t user_who_pays(const struct cred *cred)
{
	kuid_t user = cred->euid;

	for (const struct user_namespace *ns = cred->user_ns; ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			user = ns->owner;
	return user;
}

static struct kheap_account *find(kuid_t user)
{
	struct kheap_account *account;

	list_for_each_entry(account, &accounts, in_list) {
		if (uid_eq(account->user, user)) {
			kref_get(&account->ref);
			return account;
		}
	}
	return NULL;
}

static struct kheap_account *create(kuid_t user)
{
	struct kheap_account *account = kzalloc(sizeof(*account), GFP_KERNEL);

	if (!account)
		return ERR_PTR(-ENOMEM);
	kref_init(&account->ref);
	account->user = user;
	for (int resource = 0; resource < KHEAP_RESOURCES; resource++)
		account->quotas[resource].limit = &kheap_limits[resource].value;
	list_add(&account->in_list, &accounts);
	return account;
}

/* Returns a reference; NULL if the caller has no limits; or an ERR_PTR(). */
struct kheap_account *kheap_account_of_caller(void)
{
	kuid_t user = user_who_pays(current_cred());
	struct kheap_account *account;

	if (ns_capable_noaudit(&init_user_ns, CAP_SYS_RESOURCE) ||
	    ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN))
		return NULL;
	mutex_lock(&accounts_lock);
	account = find(user) ?: create(user);
	mutex_unlock(&accounts_lock);
	return account;
}

/* Returns a reference, or NULL if the user who pays for @cred holds nothing. */
struct kheap_account *kheap_account_find(const struct cred *cred)
{
	struct kheap_account *account;

	/* The caller wants to know what the user holds now. */
	kheap_region_reap();
	mutex_lock(&accounts_lock);
	account = find(user_who_pays(cred));
	mutex_unlock(&accounts_lock);
	return account;
}

static void release(struct kref *ref)
{
	struct kheap_account *account = container_of(ref, struct kheap_account, ref);

	list_del(&account->in_list);
	kfree(account);
}

void kheap_account_put(struct kheap_account *account)
{
	if (!account)
		return;
	mutex_lock(&accounts_lock);
	kref_put(&account->ref, release);
	mutex_unlock(&accounts_lock);
}

/* Say which limit a new heap would pass. Returns -EDQUOT. */
int kheap_account_refuse(enum kheap_resource resource, struct kheap_why *why)
{
	const struct kheap_limit *limit = &kheap_limits[resource];

	return kheap_refuse(why, -EDQUOT,
			    "that would pass your limit, %s=%llu: %sdestroy one of your heaps, or have root raise it",
			    limit->name, READ_ONCE(limit->value),
			    resource == KHEAP_USER_HEAPS ? "" : "ask for a smaller size=, ");
}
