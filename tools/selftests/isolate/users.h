/* SPDX-License-Identifier: GPL-2.0 */
/* Acting as ordinary users, with the device open to them. */
#ifndef KHEAP_SELFTEST_USERS_H
#define KHEAP_SELFTEST_USERS_H

#include <libkheap_reclaim.h>
#include <sys/stat.h>

#include "../heaps.h"

#define ROOT	0
#define ALICE	1001
#define BOB	1002

static inline void become(uid_t user)
{
	CHECK_EQ(seteuid(ROOT), 0);
	CHECK_EQ(chmod(KHEAP_DEVICE, 0666), 0);
	CHECK_EQ(seteuid(user), 0);
}

#endif
