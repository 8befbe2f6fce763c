/* SPDX-License-Identifier: GPL-2.0 */
/* The interfaces to static and stack heaps, and to activation records. */
#ifndef _KHEAP_IFACE_FRAME_H
#define _KHEAP_IFACE_FRAME_H

#include <uapi/kheap_frame.h>

#include "iface.h"

struct proc_dir_entry *kheap_proc_add_frames(struct proc_dir_entry *parent, struct kheap *heap);

long kheap_ioctl_seal(struct kheap *heap, void __user *arg);
long kheap_ioctl_mark(struct kheap *heap, void __user *arg);
long kheap_ioctl_release(struct kheap *heap, void __user *arg);
long kheap_ioctl_declare(struct kheap *heap, void __user *arg);
long kheap_ioctl_param(struct kheap *heap, void __user *arg);
long kheap_ioctl_call(struct kheap *heap, void __user *arg);
long kheap_ioctl_return(struct kheap *heap, void __user *arg);
long kheap_ioctl_load(struct kheap *heap, void __user *arg);
long kheap_ioctl_store(struct kheap *heap, void __user *arg);
long kheap_ioctl_array(struct kheap *heap, void __user *arg);
long kheap_ioctl_closure(struct kheap *heap, void __user *arg);
long kheap_ioctl_activity(struct kheap *heap, void __user *arg);
long kheap_ioctl_record(struct kheap *heap, void __user *arg);

#endif /* _KHEAP_IFACE_FRAME_H */
