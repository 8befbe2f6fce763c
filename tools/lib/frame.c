// SPDX-License-Identifier: GPL-2.0
#include "call.h"
#include "libkheap_frame.h"

int kheap_seal(int fd)
{
	return call(fd, KHEAP_IOC_SEAL, NULL);
}

int kheap_mark(int fd, struct kheap_mark *mark)
{
	return call(fd, KHEAP_IOC_MARK, mark);
}

int kheap_release(int fd, struct kheap_release *release)
{
	return call(fd, KHEAP_IOC_RELEASE, release);
}

int kheap_declare(int fd, struct kheap_procedure *procedure, struct kheap_variable *variables)
{
	procedure->variables = (uintptr_t)variables;
	return call(fd, KHEAP_IOC_DECLARE, procedure);
}

int kheap_param(int fd, struct kheap_param *param)
{
	return call(fd, KHEAP_IOC_PARAM, param);
}

int kheap_call(int fd, struct kheap_call *request)
{
	return call(fd, KHEAP_IOC_CALL, request);
}

int kheap_return(int fd, struct kheap_return *ret)
{
	return call(fd, KHEAP_IOC_RETURN, ret);
}

int kheap_load(int fd, struct kheap_access *access)
{
	return call(fd, KHEAP_IOC_LOAD, access);
}

int kheap_store(int fd, struct kheap_access *access)
{
	return call(fd, KHEAP_IOC_STORE, access);
}

int kheap_array(int fd, struct kheap_array *array)
{
	return call(fd, KHEAP_IOC_ARRAY, array);
}

int kheap_closure(int fd, struct kheap_closure *closure)
{
	return call(fd, KHEAP_IOC_CLOSURE, closure);
}

int kheap_activity(int fd, struct kheap_activity *activity)
{
	return call(fd, KHEAP_IOC_ACTIVITY, activity);
}

int kheap_record(int fd, uint64_t handle, struct kheap_record *record, struct kheap_field *fields)
{
	*record = (struct kheap_record){
		.handle = handle,
		.fields = (uintptr_t)fields,
		.count = fields ? KHEAP_FIELDS_MAX : 0,
	};
	return call(fd, KHEAP_IOC_RECORD, record);
}
