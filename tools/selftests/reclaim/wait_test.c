// SPDX-License-Identifier: GPL-2.0
/* Deferred requests, between real processes. */
#include <fcntl.h>
#include <libkheap_reclaim.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <time.h>

#include "../heaps.h"

#define ROOM	4096
#define RACES	12

struct request {
	int heap;
	uint64_t size;
	int64_t timeout_ms;
};

/* The exit status is the errno. */
static void wait_and_exit(void *argument)
{
	const struct request *request = argument;
	struct kheap_block block = { .size = request->size };

	_exit(-kheap_alloc_wait(request->heap, &block, request->timeout_ms));
}

/* Returns once the request has joined the queue. */
static pid_t start_waiter(int heap, uint64_t size, int64_t timeout_ms)
{
	uint64_t waits = stats_of(heap).waits;
	pid_t child = spawn(wait_and_exit, &(struct request){ heap, size, timeout_ms });

	while (stats_of(heap).waits == waits)
		usleep(200);
	return child;
}

/* The waiter's errno, or minus the signal that killed it. */
static int outcome_of(pid_t child)
{
	int status;

	CHECK_EQ(waitpid(child, &status, 0), child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static int full_heap(uint64_t *handle)
{
	int heap = private_heap("first-fit,size=4K,on-failure=wait");

	*handle = allocated(heap, ROOM).handle;
	return heap;
}

static uint64_t ticket_for(int heap, uint64_t size)
{
	uint64_t ticket;

	CHECK_EQ(kheap_alloc_ticket(heap, &(struct kheap_block){ .size = size }, &ticket),
		 -EINPROGRESS);
	return ticket;
}

static int events_of(int heap)
{
	struct pollfd poller = { .fd = heap, .events = POLLIN };

	CHECK(poll(&poller, 1, 0) >= 0);
	return poller.revents;
}

TEST(a_large_request_is_not_passed)
{
	int heap = private_heap("first-fit,size=4K");
	uint64_t handle = allocated(heap, 2000).handle;
	pid_t large = start_waiter(heap, 3000, -1), small = start_waiter(heap, 8, -1);

	CHECK_EQ(try_alloc(heap, 8), -EAGAIN);
	CHECK_EQ(kheap_free(heap, handle), 0);
	CHECK_EQ(outcome_of(large), 0);
	CHECK_EQ(outcome_of(small), 0);
	CHECK_EQ(stats_of(heap).high_water, 3008);
}

TEST(a_head_that_gives_up_lets_the_next_through)
{
	int heap = private_heap("first-fit,size=4K");
	pid_t large, small;

	allocated(heap, 2000);
	large = start_waiter(heap, 3000, -1);
	small = start_waiter(heap, 8, -1);
	kill(large, SIGKILL);
	CHECK_EQ(outcome_of(large), -SIGKILL);
	CHECK_EQ(outcome_of(small), 0);
}

TEST(what_can_never_fit_fails_at_once)
{
	int heap = private_heap("buddy,size=40K,on-failure=wait");

	allocated(heap, 8);
	CHECK_EQ(try_alloc(heap, 36 * KIB), -ENOSPC);
	CHECK_EQ(try_alloc(heap, UINT64_MAX), -ENOSPC);
	CHECK_EQ(try_alloc(heap, 0), -EINVAL);
	CHECK_EQ(stats_of(heap).waits, 0);
}

TEST(a_malformed_request_does_not_wait)
{
	struct kheap_wait waits[] = {
		{ .block.size = 8, .flags = 2 },
		{ .block.size = 8, .flags = KHEAP_WAIT_TICKET, .deadline = 1 },
		{ .block = { .size = 8, .flags = KHEAP_BLOCK_UNROOTED } },
		{ .block = { .size = 8, .pad = 1 } },
	};
	static const struct kheap_wait read_only = { .block.size = 8 };
	int heap = private_heap("first-fit,size=4K");

	for (size_t i = 0; i < ARRAY_SIZE(waits); i++)
		CHECK_REFUSED(heap, raw_ioctl(heap, KHEAP_IOC_WAIT, &waits[i]), EINVAL);
	CHECK_REFUSED(heap, raw_ioctl(heap, KHEAP_IOC_WAIT, BAD_POINTER), EFAULT);
	CHECK_REFUSED(heap, raw_ioctl(heap, KHEAP_IOC_WAIT, (void *)&read_only), EFAULT);
	heap = private_heap("stack,size=4K");
	CHECK_REFUSED(heap, kheap_alloc_wait(heap, &(struct kheap_block){ .size = 8 }, 1),
		      EOPNOTSUPP);
	CHECK_EQ(events_of(connected()), POLLERR);
}

static void ignore(int number __attribute__((unused)))
{
}

TEST(a_signal_ends_a_plain_alloc)
{
	uint64_t handle;
	int heap = full_heap(&handle);

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	ualarm(5000, 5000);
	CHECK_EQ(try_alloc(heap, 8), -EINTR);
	ualarm(0, 0);
	CHECK_EQ(stats_of(heap).waiters, 0);
}

/* A handler says that it has begun, and then waits to be let go. */
static int began[2], let_go[2];

static void pause_in_handler(int number __attribute__((unused)))
{
	char byte = 0;

	if (write(began[1], &byte, 1) != 1 || read(let_go[0], &byte, 1) != 1)
		_exit(EIO);
}

static void enter_handler(pid_t child)
{
	char byte;

	kill(child, SIGUSR1);
	CHECK_EQ(read(began[0], &byte, 1), 1);
}

static void leave_handler(pid_t child __attribute__((unused)))
{
	CHECK_EQ(write(let_go[1], "", 1), 1);
}

static void stop(pid_t child)
{
	kill(child, SIGSTOP);
	CHECK_EQ(waitpid(child, NULL, WUNTRACED), child);
}

static void resume(pid_t child)
{
	kill(child, SIGCONT);
}

static void install_pausing_handler(void)
{
	struct sigaction action = { .sa_handler = pause_in_handler, .sa_flags = SA_RESTART };

	CHECK(!pipe(began) && !pipe(let_go) && !sigaction(SIGUSR1, &action, NULL));
}

static void await_waiters(int heap, uint64_t count)
{
	while (stats_of(heap).waiters != count)
		usleep(1000);
}

/* The small request would fit at any time, but the large one must get offset 0. */
static void keeps_its_place(void (*leave)(pid_t), void (*come_back)(pid_t), bool free_meanwhile)
{
	int heap = private_heap("first-fit,size=4K");
	uint64_t handle = allocated(heap, 2000).handle, from = 0;
	pid_t large = start_waiter(heap, 3000, -1), small = start_waiter(heap, 8, -1);
	struct kheap_extent first;

	leave(large);
	CHECK_EQ(stats_of(heap).waiters, 2);
	if (free_meanwhile)
		CHECK_EQ(kheap_free(heap, handle), 0);
	come_back(large);
	if (!free_meanwhile)
		CHECK_EQ(kheap_free(heap, handle), 0);
	CHECK_EQ(outcome_of(large), 0);
	CHECK_EQ(outcome_of(small), 0);
	CHECK_EQ(kheap_walk(heap, &from, &first, 1), 1);
	CHECK_EQ(first.requested, 3000);
	CHECK_EQ(stats_of(heap).allocs, 3);
	CHECK_EQ(stats_of(heap).waits, 2);
}

TEST(a_waiter_keeps_its_place_through_a_handler_or_a_stop)
{
	install_pausing_handler();
	for (int free_meanwhile = 0; free_meanwhile < 2; free_meanwhile++) {
		keeps_its_place(enter_handler, leave_handler, free_meanwhile);
		keeps_its_place(stop, resume, free_meanwhile);
	}
}

TEST(a_handler_that_does_not_return_holds_up_nobody_and_keeps_its_place)
{
	uint64_t handle;
	int heap = full_heap(&handle);
	pid_t first, second;

	install_pausing_handler();
	first = start_waiter(heap, ROOM, -1);
	second = start_waiter(heap, ROOM, -1);
	enter_handler(first);
	await_waiters(heap, 1);
	leave_handler(first);
	await_waiters(heap, 2);
	CHECK_EQ(kheap_free(heap, handle), 0);
	CHECK_EQ(outcome_of(first), 0);
	kill(second, SIGKILL);
	CHECK_EQ(outcome_of(second), -SIGKILL);
}

TEST(a_block_for_a_waiter_that_dies_while_away_goes_back)
{
	uint64_t handle;
	int heap = full_heap(&handle);
	pid_t child = start_waiter(heap, ROOM, -1);

	stop(child);
	CHECK_EQ(kheap_free(heap, handle), 0);
	CHECK_EQ(stats_of(heap).live_blocks, 1);
	kill(child, SIGKILL);
	CHECK_EQ(outcome_of(child), -SIGKILL);
	CHECK_EQ(kheap_alloc_wait(heap, &(struct kheap_block){ .size = ROOM }, 60000), 0);
}

struct shifted_wait {
	int heap;
	int seconds;
};

/* Ignoring the shift would end the wait at once, or only after the alarm. */
static void time_out(void *heap)
{
	struct timespec start, end;

	alarm(60);
	clock_gettime(CLOCK_MONOTONIC, &start);
	CHECK_EQ(kheap_alloc_wait(*(int *)heap, &(struct kheap_block){ .size = 8 }, 200),
		 -ETIMEDOUT);
	clock_gettime(CLOCK_MONOTONIC, &end);
	CHECK((end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1e6 >= 200);
}

static void time_out_with_a_shifted_clock(void *argument)
{
	struct shifted_wait *wait = argument;
	int offsets;

	CHECK_EQ(unshare(CLONE_NEWTIME), 0);
	offsets = open("/proc/self/timens_offsets", O_WRONLY);
	CHECK(dprintf(offsets, "monotonic %d 0\n", wait->seconds) > 0);
	CHECK(child_passed(spawn(time_out, &wait->heap)));
}

TEST(a_deadline_is_on_the_callers_clock)
{
	uint64_t handle;
	int heap = full_heap(&handle);

	skip_unless(!access("/proc/self/ns/time", F_OK), "this kernel has no time namespaces");
	CHECK(child_passed(spawn(time_out_with_a_shifted_clock,
				 &(struct shifted_wait){ heap, 100000 })));
	CHECK(child_passed(spawn(time_out_with_a_shifted_clock,
				 &(struct shifted_wait){ heap, -1 })));
}

TEST(free_races_a_timeout)
{
	for (int i = 0; i < RACES; i++) {
		uint64_t handle;
		int heap = full_heap(&handle), outcome;
		pid_t child = start_waiter(heap, ROOM, 4);

		usleep(i * 500);
		CHECK_EQ(kheap_free(heap, handle), 0);
		outcome = outcome_of(child);
		CHECK(!outcome || outcome == ETIMEDOUT);
		CHECK_EQ(stats_of(heap).live_blocks, !outcome);
		CHECK_EQ(stats_of(heap).failures[KHEAP_CAUSE_FULL], !!outcome);
		close(heap);
	}
}

/* The signal comes first, so whether or not the grant is made, nobody learns of it. */
TEST(free_races_a_kill)
{
	for (int i = 0; i < RACES; i++) {
		uint64_t handle;
		int heap = full_heap(&handle);
		pid_t child = start_waiter(heap, ROOM, -1);

		kill(child, SIGKILL);
		CHECK_EQ(kheap_free(heap, handle), 0);
		CHECK_EQ(outcome_of(child), -SIGKILL);
		CHECK_EQ(stats_of(heap).live_blocks + stats_of(heap).waiters, 0);
		close(heap);
	}
}

TEST(free_races_destroy)
{
	uint64_t region = region_free_bytes();

	for (int i = 0; i < RACES / 2; i++) {
		uint64_t handle;
		int heap = full_heap(&handle), outcome;
		pid_t first = start_waiter(heap, ROOM, -1), second = start_waiter(heap, ROOM, -1);

		CHECK_EQ(kheap_free(heap, handle), 0);
		CHECK_EQ(kheap_destroy(heap, NULL), 0);
		outcome = outcome_of(first);
		CHECK(!outcome || outcome == ENODEV);
		CHECK_EQ(outcome_of(second), ENODEV);
		close(heap);
	}
	CHECK_EQ(region_free_bytes(), region);
}

TEST(poll_tells_of_a_grant_and_of_the_heaps_death)
{
	uint64_t handle;
	int heap = full_heap(&handle);
	uint64_t ticket = ticket_for(heap, ROOM);
	struct kheap_wait wait;

	CHECK_EQ(events_of(heap), 0);
	CHECK_EQ(kheap_claim(heap, &wait), -EAGAIN);
	CHECK_EQ(kheap_free(heap, handle), 0);
	CHECK_EQ(events_of(heap), POLLIN);
	CHECK_EQ(raw_ioctl(heap, KHEAP_IOC_CLAIM, BAD_POINTER), -EFAULT);
	CHECK_EQ(kheap_claim(heap, &wait), 0);
	CHECK(wait.ticket == ticket && !wait.error && wait.block.granted == ROOM);
	CHECK_EQ(kheap_cancel(heap, ticket), -ENOENT);

	ticket_for(heap, 8);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
	CHECK_EQ(events_of(heap), POLLHUP);
}

TEST(a_poller_with_no_ticket_is_woken_by_the_heaps_death)
{
	int heap = private_heap("first-fit,size=4K"), poller = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN };

	CHECK_EQ(epoll_ctl(poller, EPOLL_CTL_ADD, heap, &event), 0);
	CHECK_EQ(epoll_wait(poller, &event, 1, 0), 0);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
	CHECK_EQ(epoll_wait(poller, &event, 1, 0), 1);
	CHECK_EQ(event.events, EPOLLHUP);
}

TEST(closing_a_file_gives_back_its_tickets_and_unclaimed_blocks)
{
	int heap = made_heap("tickets", "first-fit,size=4K", 0), other = connected();
	uint64_t handle = allocated(heap, ROOM).handle;

	CHECK_EQ(kheap_open(other, "tickets"), 0);
	ticket_for(other, ROOM);
	ticket_for(other, ROOM);
	ticket_for(heap, 8);
	CHECK_EQ(kheap_free(heap, handle), 0);
	close(other);
	CHECK_EQ(events_of(heap), POLLIN);
	CHECK_EQ(stats_of(heap).granted, 8);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
}
