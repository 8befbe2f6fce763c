/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIBKHEAP_FRAME_H
#define LIBKHEAP_FRAME_H

/**
 * DOC: Run-time storage
 *
 * The caller plays the compiler: it declares procedures, and turns each use of a
 * name into hops and an offset. The module holds the records and walks the links.
 *
 * Any call on records can give -ENXIO on a bare heap, -EOPNOTSUPP under a policy
 * whose blocks are not contiguous, -ESRCH if it needs a running procedure and the
 * activity has none, and -ESTALE for a value whose block or record was freed.
 */

#include <kheap_frame.h>
#include <libkheap.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * kheap_seal() - let a static heap bind no more blocks
 * @fd: a heap
 *
 * Return: 0, or -EOPNOTSUPP under another policy.
 */
int kheap_seal(int fd);

/**
 * kheap_mark() - find the top of a stack heap, and the block that is there
 * @fd: a heap
 * @mark: the answer
 *
 * Return: 0, or -EOPNOTSUPP under another policy.
 */
int kheap_mark(int fd, struct kheap_mark *mark);

/**
 * kheap_release() - free every block above a mark
 * @fd: a heap
 * @release: in: top; out: the rest
 *
 * Return: as kheap_mark(); -ESTALE if no block ends at the mark; or what
 * kheap_free() would give for a block that may not be freed.
 */
int kheap_release(int fd, struct kheap_release *release);

/**
 * kheap_declare() - declare a procedure
 * @fd: a heap
 * @procedure: in: name, parent and count; out: number and size
 * @variables: parameters, then locals, then temporaries; each gets its offset
 *
 * Return: 0; -EINVAL; -ENOENT for an unknown parent; -EEXIST if two variables have
 * one name; -E2BIG past a limit; on a static heap, as kheap_alloc().
 */
int kheap_declare(int fd, struct kheap_procedure *procedure, struct kheap_variable *variables);

/**
 * kheap_param() - add a parameter to those that wait for a call
 * @fd: a heap
 * @param: in: activity and value; out: motion
 *
 * Return: 0, -E2BIG if too many wait, or -ENOSPC if a stack heap overflows.
 */
int kheap_param(int fd, struct kheap_param *param);

/**
 * kheap_call() - call a procedure and enter it
 * @fd: a heap
 * @call: see its structure
 *
 * Return: 0; -ENOENT for an unknown procedure; -EINVAL for a wrong count; -EACCES
 * if the hops do not lead to its parent; -EBUSY if its static record is running;
 * -ENOSPC if the heap has no room for the record.
 */
int kheap_call(int fd, struct kheap_call *call);

/**
 * kheap_return() - return from the running procedure and end it
 * @fd: a heap
 * @ret: in: activity and value; out: the rest
 *
 * Return: 0. On a stack heap, -EPERM if the record is not on top, and -EXDEV if it
 * would have to outlive its call.
 */
int kheap_return(int fd, struct kheap_return *ret);

/**
 * kheap_load() - read a variable
 * @fd: a heap
 * @access: see its structure
 *
 * Return: 0, -ENOENT if there is no such variable, or -ERANGE for a bad index.
 */
int kheap_load(int fd, struct kheap_access *access);

/**
 * kheap_store() - write a variable
 * @fd: a heap
 * @access: see its structure
 *
 * Return: as kheap_load(). On a stack heap, -EXDEV if the variable would outlive
 * the record that a procedure value needs.
 */
int kheap_store(int fd, struct kheap_access *access);

/**
 * kheap_array() - extend the running record with an array
 * @fd: a heap
 * @array: in: activity, name and length; out: the rest
 *
 * Return: as kheap_realloc(); -EEXIST if the name is an array's; -E2BIG past the
 * limit; -EPERM on a static heap, or on a stack heap if the record is not on top.
 */
int kheap_array(int fd, struct kheap_array *array);

/**
 * kheap_closure() - make a value of a procedure, to store, pass, return or call
 * @fd: a heap
 * @closure: see its structure
 *
 * Return: 0, or -ENOENT or -EACCES as for kheap_call().
 */
int kheap_closure(int fd, struct kheap_closure *closure);

/**
 * kheap_activity() - read the state of a control stack
 * @fd: a heap
 * @activity: in: activity; out: the rest
 *
 * Return: 0 or a negative errno.
 */
int kheap_activity(int fd, struct kheap_activity *activity);

/**
 * kheap_record() - describe a record
 * @fd: a heap
 * @handle: the record, or 0 for the first
 * @record: the answer
 * @fields: NULL, or room for KHEAP_FIELDS_MAX
 *
 * Return: 0, or -ENOENT if there is no such record.
 */
int kheap_record(int fd, uint64_t handle, struct kheap_record *record, struct kheap_field *fields);

#ifdef __cplusplus
}
#endif

#endif /* LIBKHEAP_FRAME_H */
