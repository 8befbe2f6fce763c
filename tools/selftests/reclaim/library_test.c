// SPDX-License-Identifier: GPL-2.0
/* The conservative collector's roots, in a program that loads and unloads a library. */
#include <dlfcn.h>
#include <libkheap_reclaim.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "../heaps.h"

#define CONSERVATIVE	"tlsf,size=4K,reclaim=conservative,on-failure=collect"
#define LIBRARY		"$ORIGIN/../helpers/pointers.so"
#define POINTERS	32

static void *loaded_library(void)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);

	CHECK(library);
	return library;
}

static void fill_library(void *library, const struct kheap_gc *gc)
{
	int **pointers = dlsym(library, "pointers");

	for (int i = 0; i < POINTERS; i++) {
		pointers[i] = kheap_gc_malloc(gc, sizeof(int));
		CHECK(pointers[i]);
		*pointers[i] = i + 1;
	}
}

TEST(a_library_that_is_loaded_later_keeps_its_blocks_in_each_heap)
{
	struct kheap_gc heaps[2];
	void *library;
	int **pointers;

	for (size_t i = 0; i < ARRAY_SIZE(heaps); i++)
		CHECK_EQ(kheap_gc_init(&heaps[i], private_heap(CONSERVATIVE)), 0);
	library = loaded_library();
	pointers = dlsym(library, "pointers");
	for (struct kheap_gc *gc = heaps; gc < heaps + ARRAY_SIZE(heaps); gc++) {
		fill_library(library, gc);
		while (stats_of(gc->fd).collections < 2)
			CHECK(kheap_gc_malloc(gc, 64));
		for (int i = 0; i < POINTERS; i++)
			CHECK_EQ(*pointers[i], i + 1);
		munmap((void *)~gc->hidden_base, 4 * KIB);
	}
	dlclose(library);
}

TEST(a_library_that_is_unloaded_keeps_nothing)
{
	void *library = loaded_library();
	struct kheap_gc gc;

	CHECK_EQ(kheap_gc_init(&gc, private_heap(CONSERVATIVE)), 0);
	fill_library(library, &gc);
	CHECK_EQ(freed_blocks(gc.fd), 0);
	CHECK_EQ(dlclose(library), 0);
	CHECK(freed_blocks(gc.fd) > 0);
	munmap((void *)~gc.hidden_base, 4 * KIB);
}

TEST(with_no_range_left_for_a_library_nothing_is_collected)
{
	static long words[KHEAP_RANGES_MAX];
	struct kheap_collection result;
	struct kheap_gc gc;
	size_t used = 1;
	void *library;

	CHECK_EQ(kheap_gc_init(&gc, private_heap(CONSERVATIVE)), 0);
	while (!kheap_set_roots(gc.fd, &words[used], sizeof(long), 0))
		used++;
	library = loaded_library();
	CHECK_EQ(kheap_collect(gc.fd, &result), -ENOBUFS);
	while (--used)
		CHECK_EQ(kheap_set_roots(gc.fd, &words[used], 0, 0), 0);
	fill_library(library, &gc);
	CHECK_EQ(freed_blocks(gc.fd), 0);
	munmap((void *)~gc.hidden_base, 4 * KIB);
	dlclose(library);
}

TEST(a_descriptor_can_be_used_again_for_a_heap_with_no_collector)
{
	int plain = private_heap("tlsf,size=4K");
	struct kheap_gc gc;
	void *library;

	CHECK_EQ(kheap_gc_init(&gc, private_heap(CONSERVATIVE)), 0);
	munmap((void *)~gc.hidden_base, 4 * KIB);
	CHECK_EQ(dup2(plain, gc.fd), gc.fd);
	library = loaded_library();
	CHECK_EQ(allocated(gc.fd, 64).size, 64);
	dlclose(library);
}

static atomic_bool forks_done;

static void *fork_children_that_load(void *unused)
{
	int status = 0;

	for (int i = 0; i < 40 && !status; i++) {
		pid_t child = fork();

		if (!child) {
			alarm(60);
			_exit(!dlopen(LIBRARY, RTLD_NOW));
		}
		if (waitpid(child, &status, 0) != child)
			status = -1;
	}
	forks_done = true;
	return status ? &forks_done : unused;
}

TEST(a_child_that_is_forked_during_a_call_can_load_a_library)
{
	struct kheap_gc gc;
	pthread_t thread;
	void *failed;

	CHECK_EQ(kheap_gc_init(&gc, private_heap(CONSERVATIVE)), 0);
	CHECK_EQ(pthread_create(&thread, NULL, fork_children_that_load, NULL), 0);
	while (!forks_done)
		kheap_free(gc.fd, 0);
	CHECK_EQ(pthread_join(thread, &failed), 0);
	CHECK(!failed);
	munmap((void *)~gc.hidden_base, 4 * KIB);
}
