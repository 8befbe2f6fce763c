/* SPDX-License-Identifier: GPL-2.0 */
/* check-tinyheap: lab 7's tests, which use the student's module as programs would. */
#ifndef CHECK_TINYHEAP_H
#define CHECK_TINYHEAP_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lab/include/lab/tinyheap.h"

#define DEVICE		"/dev/tinyheap"
#define STATISTICS	"/proc/tinyheap"
#define WATCH		"/sys/module/watch/parameters/"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* A smaller run of pages may be the kernel's own, so it is not counted. */
#define WATCHED_ORDER 4

/* BUDDY_UNIT, whose header is for the kernel. */
#define UNIT 64

/* Says what the test is doing now. A failure's message begins with it. */
__attribute__((format(printf, 1, 2))) void doing(const char *format, ...);
/* Unless the condition holds, prints the message and ends the test. */
__attribute__((format(printf, 2, 3))) void require(bool condition, const char *format, ...);
/* Both are 0 or an errno. */
void require_errno(const char *call, int got, int wanted);

bool exists(const char *path);
long read_number(const char *path);
void write_text(const char *path, const char *text);
void write_number(const char *path, long number);

/* Returns 0 or an errno. */
int try_load(const char *parameters);
int try_unload(void);
/* Returns the size that the region should have. */
long load(int order);
void unload(void);

struct statistics {
	/* Each is -1 if /proc/tinyheap has no line for it. */
	long size, blocks, requested, free, largest_hole;
};

struct statistics read_statistics(void);
void require_statistic(const char *name, long got, long wanted);

int open_device(void);
/* These return 0 or an errno. */
int try_ioctl(int device, unsigned int command, const void *argument);
int try_alloc(int device, uint64_t size, uint64_t *block);
int try_free(int device, uint64_t block);
int try_io(int device, unsigned int command, uint64_t block, uint64_t start, uint64_t length,
	   const void *buffer);
uint64_t must_alloc(int device, uint64_t size);
/* All of the first @size bytes of the block are set to @byte, or must be @byte. */
void fill(int device, uint64_t block, size_t size, int byte);
void require_filled(int device, uint64_t block, size_t size, int byte);

void test_parameter(void);
void test_region(void);
void test_failed_load(void);
void test_statistics(void);
void test_placement(void);
void test_bytes(void);
void test_misuse(void);
void test_no_memory(void);
void test_ownership(void);
void test_race(void);

#endif
