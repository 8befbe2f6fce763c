// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: check-tinyheap TEST
 * Prints "pass", or the first thing that went wrong. Each test loads submission.ko afresh.
 */
#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "check.h"

static char activity[200];

void doing(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(activity, sizeof(activity), format, args);
	va_end(args);
}

void require(bool condition, const char *format, ...)
{
	va_list args;

	if (condition)
		return;
	printf("%s: ", activity);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	puts(".");
	exit(1);
}

static const char *outcome(int error)
{
	return error ? strerrorname_np(error) ?: "an unknown errno" : "success";
}

void require_errno(const char *call, int got, int wanted)
{
	require(got == wanted, "%s gave %s, but should give %s", call, outcome(got),
		outcome(wanted));
}

bool exists(const char *path)
{
	return !access(path, F_OK);
}

/* The text lasts until the next call, and has a newline in front. */
static const char *read_text(const char *path)
{
	int file = open(path, O_RDONLY);
	static char text[1024] = "\n";
	ssize_t length = file < 0 ? -1 : read(file, text + 1, sizeof(text) - 2);

	require(length >= 0, "%s cannot be read: %s", path, outcome(errno));
	text[length + 1] = '\0';
	close(file);
	return text;
}

long read_number(const char *path)
{
	return atol(read_text(path));
}

void write_text(const char *path, const char *text)
{
	int file = open(path, O_WRONLY);

	if (file < 0 || write(file, text, strlen(text)) < 0)
		err(2, "%s", path);
	close(file);
}

void write_number(const char *path, long number)
{
	char text[32];

	snprintf(text, sizeof(text), "%ld", number);
	write_text(path, text);
}

static int insert_module(const char *path, const char *parameters)
{
	int file = open(path, O_RDONLY);
	int error = syscall(SYS_finit_module, file, parameters, 0) ? errno : 0;

	close(file);
	return error;
}

int try_load(const char *parameters)
{
	return insert_module("submission.ko", parameters);
}

int try_unload(void)
{
	return syscall(SYS_delete_module, "submission", O_NONBLOCK) ? errno : 0;
}

long load(int order)
{
	char parameters[32];

	snprintf(parameters, sizeof(parameters), "order=%d", order);
	doing("With %s", parameters);
	require_errno("insmod", try_load(parameters), 0);
	return sysconf(_SC_PAGESIZE) << order;
}

void unload(void)
{
	require_errno("rmmod", try_unload(), 0);
	require(!exists(STATISTICS), "rmmod left %s behind", STATISTICS);
	require(!exists(DEVICE), "rmmod left %s behind", DEVICE);
}

static long value_after(const char *text, const char *label)
{
	const char *line = strstr(text, label);

	return line ? atol(line + strlen(label)) : -1;
}

struct statistics read_statistics(void)
{
	const char *text = read_text(STATISTICS);

	return (struct statistics){
		value_after(text, "\nsize "), value_after(text, "\nblocks "),
		value_after(text, "\nrequested "), value_after(text, "\nfree "),
		value_after(text, "\nlargest_hole "),
	};
}

void require_statistic(const char *name, long got, long wanted)
{
	require(got != -1, "%s has no line \"%s %ld\"", STATISTICS, name, wanted);
	require(got == wanted, "%s says \"%s %ld\", but should say %ld", STATISTICS, name, got,
		wanted);
}

int open_device(void)
{
	int device = open(DEVICE, O_RDWR);

	require_errno("opening " DEVICE, device < 0 ? errno : 0, 0);
	return device;
}

int try_ioctl(int device, unsigned int command, const void *argument)
{
	int result = ioctl(device, command, argument);

	require(result == 0 || result == -1, "an ioctl returned %d, not 0 or a negative errno",
		result);
	return result ? errno : 0;
}

int try_alloc(int device, uint64_t size, uint64_t *block)
{
	struct tinyheap_alloc request = { size, UINT64_MAX };
	int error = try_ioctl(device, TINYHEAP_ALLOC, &request);

	*block = request.block;
	return error;
}

int try_free(int device, uint64_t block)
{
	return try_ioctl(device, TINYHEAP_FREE, &block);
}

int try_io(int device, unsigned int command, uint64_t block, uint64_t start, uint64_t length,
	   const void *buffer)
{
	struct tinyheap_io io = { block, start, length, (uintptr_t)buffer };

	return try_ioctl(device, command, &io);
}

uint64_t must_alloc(int device, uint64_t size)
{
	uint64_t block;

	require_errno("TINYHEAP_ALLOC", try_alloc(device, size, &block), 0);
	return block;
}

void fill(int device, uint64_t block, size_t size, int byte)
{
	unsigned char bytes[size];

	memset(bytes, byte, size);
	require_errno("TINYHEAP_WRITE", try_io(device, TINYHEAP_WRITE, block, 0, size, bytes), 0);
}

void require_filled(int device, uint64_t block, size_t size, int byte)
{
	unsigned char bytes[size];

	memset(bytes, ~byte, size);
	require_errno("TINYHEAP_READ", try_io(device, TINYHEAP_READ, block, 0, size, bytes), 0);
	for (size_t i = 0; i < size; i++)
		if (bytes[i] != byte)
			require(false, "byte %zu of the block at %ju reads as %d, but should be %d",
				i, (uintmax_t)block, bytes[i], byte);
}

/* By default, fault injection spares allocations that may sleep, and logs each fault. */
static void start_watching(void)
{
	write_text("/sys/kernel/debug/failslab/ignore-gfp-wait", "N");
	write_text("/sys/kernel/debug/failslab/verbose", "0");
	write_text("/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait", "N");
	write_text("/sys/kernel/debug/fail_page_alloc/verbose", "0");
	write_text("/sys/kernel/debug/fail_usercopy/verbose", "0");
	errno = insert_module("/modules/watch.ko", "");
	if (errno)
		err(2, "watch.ko");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} tests[] = {
		{ "parameter", test_parameter },	{ "region", test_region },
		{ "failed-load", test_failed_load },	{ "statistics", test_statistics },
		{ "placement", test_placement },	{ "bytes", test_bytes },
		{ "misuse", test_misuse },		{ "no-memory", test_no_memory },
		{ "ownership", test_ownership },	{ "race", test_race },
	};

	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(tests); i++) {
		if (strcmp(argv[1], tests[i].name))
			continue;
		if (!exists(WATCH))
			start_watching();
		write_number(WATCH "fail_nth", 0);
		doing("Before the test");
		if (exists("/sys/module/submission"))
			unload();
		tests[i].run();
		puts("pass");
		return 0;
	}
	errx(2, "usage: check-tinyheap TEST");
}
