/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Activation records, as the interfaces see them. uapi/kheap_frame.h describes the
 * arguments, whose padding and names have been checked. The caller has entered the heap.
 */
#ifndef _KHEAP_FRAME_H
#define _KHEAP_FRAME_H

#include <uapi/kheap_frame.h>

#include "heap/heap.h"

int kheap_frame_declare(struct kheap *heap, struct kheap_procedure *request,
			struct kheap_variable *variables);
int kheap_frame_param(struct kheap *heap, struct kheap_param *request);
int kheap_frame_call(struct kheap *heap, struct kheap_call *request);
int kheap_frame_return(struct kheap *heap, struct kheap_return *request);
int kheap_frame_load(struct kheap *heap, struct kheap_access *request);
int kheap_frame_store(struct kheap *heap, struct kheap_access *request);
int kheap_frame_array(struct kheap *heap, struct kheap_array *request);
int kheap_frame_closure(struct kheap *heap, struct kheap_closure *request);
int kheap_frame_activity(struct kheap *heap, struct kheap_activity *request);
int kheap_frame_record(struct kheap *heap, struct kheap_record *request,
		       struct kheap_field *fields);

#endif /* _KHEAP_FRAME_H */
