/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ioctls for run-time storage: static and stack heaps, and activation records.
 * They need a file that is bound to a heap, and keep the conventions of kheap.h.
 */
#ifndef _UAPI_KHEAP_FRAME_H
#define _UAPI_KHEAP_FRAME_H

#include "kheap.h"

/**
 * struct kheap_mark - the top of a stack heap
 * @top: out: where the highest block ends
 * @handle: out: that block, or 0 if the stack is empty
 */
struct kheap_mark {
	__u64 top;
	__u64 handle;
};

/**
 * struct kheap_release - free every block above a mark
 * @top: as KHEAP_IOC_MARK gave it
 * @freed_blocks: out: how many there were
 * @handle: out: a block that may not be freed, if that is why the call fails
 */
struct kheap_release {
	__u64 top;
	__u64 freed_blocks;
	__u64 handle;
};

/* The bytes in a field of a record. */
#define KHEAP_WORD		8
/* SP, or a link, when there is no record to point to. */
#define KHEAP_NOWHERE		(~0ULL)

#define KHEAP_PROCEDURES_MAX	4096	/* of a heap */
#define KHEAP_ACTIVITIES_MAX	64	/* of a heap: each is a control stack */
#define KHEAP_VARIABLES_MAX	256	/* of a procedure */
#define KHEAP_WAITING_MAX	256	/* parameters that an activation has not yet passed */
#define KHEAP_ARRAYS_MAX	64	/* run-time arrays of a record */

/**
 * enum kheap_role - what a field is for, in the order that they lie in a record
 * @KHEAP_ROLE_PARAM: an actual parameter
 * @KHEAP_ROLE_COUNT: how many of those there are
 * @KHEAP_ROLE_RETURN_VALUE: set as the procedure returns
 * @KHEAP_ROLE_RETURN_ADDRESS: saved machine status: where the caller goes on
 * @KHEAP_ROLE_SAVED_TOP: saved machine status: the caller's top
 * @KHEAP_ROLE_ACCESS_LINK: only if the procedure is nested: the SP of its parent
 * @KHEAP_ROLE_CONTROL_LINK: the caller's SP. SP points to this field.
 * @KHEAP_ROLE_LOCAL: a local variable
 * @KHEAP_ROLE_TEMPORARY: like a local, but no other procedure sees its name
 * @KHEAP_ROLE_ARRAY: a run-time array
 * @KHEAP_ROLES: the number of roles
 */
enum kheap_role {
	KHEAP_ROLE_PARAM,
	KHEAP_ROLE_COUNT,
	KHEAP_ROLE_RETURN_VALUE,
	KHEAP_ROLE_RETURN_ADDRESS,
	KHEAP_ROLE_SAVED_TOP,
	KHEAP_ROLE_ACCESS_LINK,
	KHEAP_ROLE_CONTROL_LINK,
	KHEAP_ROLE_LOCAL,
	KHEAP_ROLE_TEMPORARY,
	KHEAP_ROLE_ARRAY,
	KHEAP_ROLES,
};

#define KHEAP_ROLE_NAMES {								\
	"parameter", "count", "return_value", "return_address", "saved_top",		\
	"access_link", "control_link", "local", "temporary", "array",			\
}

#define KHEAP_FIELDS_MAX	(KHEAP_VARIABLES_MAX + KHEAP_ROLES + KHEAP_ARRAYS_MAX)

/**
 * enum kheap_value_kind - what a word holds
 * @KHEAP_VALUE_NUMBER: a number
 * @KHEAP_VALUE_POINTER: a block, which is a root for as long as a record points to it
 * @KHEAP_VALUE_PROCEDURE: a procedure, and the record that will be its access link
 * @KHEAP_VALUE_LINK: out only: a record
 */
enum kheap_value_kind {
	KHEAP_VALUE_NUMBER,
	KHEAP_VALUE_POINTER,
	KHEAP_VALUE_PROCEDURE,
	KHEAP_VALUE_LINK,
};

/**
 * struct kheap_value - what is stored, passed or returned
 * @word: the number. For the other kinds it is out only, and is what the heap's
 *	bytes show: the block's offset, the procedure's number or the record's SP.
 * @handle: the block or the record, or 0
 * @kind: an &enum kheap_value_kind
 * @procedure: the procedure's number, or 0
 */
struct kheap_value {
	__s64 word;
	__u64 handle;
	__u32 kind;
	__u32 procedure;
};

/**
 * struct kheap_variable - a name that a procedure declares
 * @name: letters, digits, '-' and '_'
 * @role: KHEAP_ROLE_PARAM, KHEAP_ROLE_LOCAL or KHEAP_ROLE_TEMPORARY
 * @length: in words; 1 for a parameter
 * @offset: out: from SP, in bytes; negative for a parameter
 */
struct kheap_variable {
	char name[KHEAP_NAME_MAX];
	__u32 role;
	__u32 length;
	__s64 offset;
};

/**
 * struct kheap_procedure - declare a procedure. On a static heap this binds its record.
 * @name: as for a variable
 * @variables: the address of an array of &struct kheap_variable, in the order of their roles
 * @count: its length, at most KHEAP_VARIABLES_MAX
 * @parent: the number of the procedure that it is nested in, or 0
 * @number: out: they count from 1
 * @pad: zero
 * @size: out: of its record, in bytes
 */
struct kheap_procedure {
	char name[KHEAP_NAME_MAX];
	__u64 variables;
	__u32 count;
	__u32 parent;
	__u32 number;
	__u32 pad;
	__u64 size;
};

/**
 * struct kheap_registers - where an activity is
 * @sp: the offset of the running record's control link, or KHEAP_NOWHERE
 * @top: the end of that record; on a stack heap, of everything pushed
 */
struct kheap_registers {
	__u64 sp;
	__u64 top;
};

/**
 * struct kheap_motion - how a step moved SP and top
 * @before: at its start
 * @between: after a call and before the entry, or after a return and before the end
 * @after: at its finish
 */
struct kheap_motion {
	struct kheap_registers before;
	struct kheap_registers between;
	struct kheap_registers after;
};

/**
 * struct kheap_activity - the state of a control stack
 * @activity: which one, from 0
 * @depth: out: how many records it has
 * @waiting: out: parameters that the next call may pass
 * @records: out: how many the whole heap has, running or not
 * @registers: out: SP and top
 * @result: out: what was last returned, until the next call
 */
struct kheap_activity {
	__u32 activity;
	__u32 depth;
	__u32 waiting;
	__u32 records;
	struct kheap_registers registers;
	struct kheap_value result;
};

/**
 * struct kheap_param - evaluate an actual parameter, which then waits for a call
 * @activity: which control stack
 * @pad: zero
 * @value: the parameter
 * @motion: out
 */
struct kheap_param {
	__u32 activity;
	__u32 pad;
	struct kheap_value value;
	struct kheap_motion motion;
};

/**
 * struct kheap_closure - make a value of a procedure
 * @activity: which control stack
 * @hops: the access links from the running record to that of the procedure's parent
 * @value: in: its procedure; out: the rest
 */
struct kheap_closure {
	__u32 activity;
	__u32 hops;
	struct kheap_value value;
};

/**
 * struct kheap_call - call a procedure, and enter it
 * @activity: which control stack
 * @hops: as for &struct kheap_closure, if @callee has no handle
 * @count: pass this many of the waiting parameters, the latest
 * @depth: out: of the new record, from 1
 * @callee: a procedure value, or only its procedure
 * @return_address: any number, which the return gives back
 * @handle: out: the new record
 * @serial: out: which of the heap's calls this is, from 1
 * @motion: out
 */
struct kheap_call {
	__u32 activity;
	__u32 hops;
	__u32 count;
	__u32 depth;
	struct kheap_value callee;
	__u64 return_address;
	__u64 handle;
	__u64 serial;
	struct kheap_motion motion;
};

/**
 * enum kheap_record_state - the life of a record
 * @KHEAP_RECORD_RUNNING: on a control stack
 * @KHEAP_RECORD_KEPT: its call has ended, but a procedure value still needs it
 * @KHEAP_RECORD_IDLE: static, and between calls
 * @KHEAP_RECORD_FREED: gone
 */
enum kheap_record_state {
	KHEAP_RECORD_RUNNING,
	KHEAP_RECORD_KEPT,
	KHEAP_RECORD_IDLE,
	KHEAP_RECORD_FREED,
};

#define KHEAP_RECORD_STATE_NAMES { "running", "kept", "idle", "freed" }

/**
 * struct kheap_return - return from the running procedure, and end it
 * @activity: which control stack
 * @state: out: an &enum kheap_record_state: what became of its record
 * @value: the result
 * @return_address: out: as the call gave it
 * @motion: out
 */
struct kheap_return {
	__u32 activity;
	__u32 state;
	struct kheap_value value;
	__u64 return_address;
	struct kheap_motion motion;
};

/* Follow control links to the first record that has the name. */
#define KHEAP_ACCESS_DYNAMIC	(1U << 0)

/**
 * struct kheap_access - load or store a variable
 * @activity: which control stack
 * @flags: KHEAP_ACCESS_*
 * @hops: the access links to follow; out: the links that were followed
 * @procedure: out: whose variable it is
 * @offset: the variable's, from that record's SP; out under dynamic scope
 * @name: needed under dynamic scope, and for a run-time array
 * @index: which of the variable's words
 * @length: out: how many it has, also if @index is too large
 * @serial: out: the record's
 * @address: out: the word's offset in the heap
 * @value: in for a store, out for a load
 */
struct kheap_access {
	__u32 activity;
	__u32 flags;
	__u32 hops;
	__u32 procedure;
	__s64 offset;
	char name[KHEAP_NAME_MAX];
	__u64 index;
	__u64 length;
	__u64 serial;
	__u64 address;
	struct kheap_value value;
};

/**
 * struct kheap_array - extend the running record with an array of zeroes
 * @activity: which control stack
 * @pad: zero
 * @name: a one-word variable of this name, if there is one, gets its address
 * @length: in words
 * @address: out: its offset in the heap
 * @motion: out
 */
struct kheap_array {
	__u32 activity;
	__u32 pad;
	char name[KHEAP_NAME_MAX];
	__u64 length;
	__u64 address;
	struct kheap_motion motion;
};

/**
 * struct kheap_field - a field of a record
 * @name: empty unless it is a variable or an array
 * @block: the handle of the record, or of the array if that lies apart
 * @address: its offset in the heap
 * @length: in words
 * @role: an &enum kheap_role
 * @pad: zero
 * @value: its first word
 */
struct kheap_field {
	char name[KHEAP_NAME_MAX];
	__u64 block;
	__u64 address;
	__u64 length;
	__u32 role;
	__u32 pad;
	struct kheap_value value;
};

/**
 * struct kheap_record - describe a record
 * @handle: which one, or 0 for the first; out: its handle
 * @fields: the address of an array of &struct kheap_field
 * @count: its length, which may be 0; out: how many were stored
 * @state: out: an &enum kheap_record_state
 * @activity: out: of its last call
 * @depth: out: of its last call
 * @serial: out: of its last call, or 0
 * @offset: out: where it starts in the heap
 * @size: out: in bytes
 * @sp: out: SP, while it runs
 * @next: out: the next record, or 0. Each activity's come in turn, from the
 *	running one to the outermost, and then those that are kept or idle.
 * @outermost: out: the last record of its activity, or 0 if it is not running
 * @name: out: its procedure's
 */
struct kheap_record {
	__u64 handle;
	__u64 fields;
	__u32 count;
	__u32 state;
	__u32 activity;
	__u32 depth;
	__u64 serial;
	__u64 offset;
	__u64 size;
	__u64 sp;
	__u64 next;
	__u64 outermost;
	char name[KHEAP_NAME_MAX];
};

#define KHEAP_IOC_SEAL		_IO(KHEAP_IOC_MAGIC, 0x40)
#define KHEAP_IOC_MARK		_IOR(KHEAP_IOC_MAGIC, 0x41, struct kheap_mark)
#define KHEAP_IOC_RELEASE	_IOWR(KHEAP_IOC_MAGIC, 0x42, struct kheap_release)

#define KHEAP_IOC_DECLARE	_IOWR(KHEAP_IOC_MAGIC, 0x43, struct kheap_procedure)
#define KHEAP_IOC_PARAM		_IOWR(KHEAP_IOC_MAGIC, 0x44, struct kheap_param)
#define KHEAP_IOC_CALL		_IOWR(KHEAP_IOC_MAGIC, 0x45, struct kheap_call)
#define KHEAP_IOC_RETURN	_IOWR(KHEAP_IOC_MAGIC, 0x46, struct kheap_return)
#define KHEAP_IOC_LOAD		_IOWR(KHEAP_IOC_MAGIC, 0x47, struct kheap_access)
#define KHEAP_IOC_STORE		_IOWR(KHEAP_IOC_MAGIC, 0x48, struct kheap_access)
#define KHEAP_IOC_ARRAY		_IOWR(KHEAP_IOC_MAGIC, 0x49, struct kheap_array)
#define KHEAP_IOC_CLOSURE	_IOWR(KHEAP_IOC_MAGIC, 0x4a, struct kheap_closure)
#define KHEAP_IOC_ACTIVITY	_IOWR(KHEAP_IOC_MAGIC, 0x4b, struct kheap_activity)
#define KHEAP_IOC_RECORD	_IOWR(KHEAP_IOC_MAGIC, 0x4c, struct kheap_record)

#endif /* _UAPI_KHEAP_FRAME_H */
