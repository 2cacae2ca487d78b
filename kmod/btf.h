/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Finds struct members by name in BTF. The kernel's own by-name lookup is not exported.
 * Portable C that trusts none of its input: the tests and the fuzzer compile this very source.
 */
#ifndef GPUC_BTF_H
#define GPUC_BTF_H

#include "hw/port.h"

/* One BTF file. Split BTF, such as a module's, continues the ids and strings of its base. */
struct gpuc_btf {
	const struct gpuc_btf *base;
	const __u8 *types;
	const char *strings;
	__u32 types_size, strings_size;
	__u32 first_id, first_string;
	__u32 count;
	const __u32 *index; /* where each type starts in @types */
};

enum gpuc_btf_class {
	GPUC_BTF_INT, /* integers, bool and enums */
	GPUC_BTF_STRUCT,
	GPUC_BTF_ENUMERATOR, /* not a member: the root is an enum, and the path one of its names */
};

/* A member, and the type that it must have. */
struct gpuc_btf_query {
	const char *root; /* the struct's name */
	const char *path; /* "gfx.config.max_sh_per_se" */
	/* The type is an array if @array, of pointers if @pointer, ... */
	bool array;
	bool pointer;
	/* ... of this. A struct has @type_name, as its tag or a typedef. A @size of 0 is any. */
	enum gpuc_btf_class kind;
	const char *type_name;
	__u32 size;
	bool optional; /* some versions lack it; not used by the resolver */
};

struct gpuc_btf_member {
	__u32 offset, size; /* in bytes; @size is never 0 for a member that was found */
	/* Of an array, over all its dimensions: pahole flattens them. */
	__u32 elements;
	__u32 value; /* of an enumerator */
};

/*
 * Checks the file and counts its types. @data is 4-byte aligned and outlives @btf; @base is NULL
 * or has been indexed. Returns 0 or -EBADMSG.
 */
int gpuc_btf_open(struct gpuc_btf *btf, const void *data, size_t size, const struct gpuc_btf *base);

/* Completes gpuc_btf_open(), with storage for btf->count entries. */
void gpuc_btf_index(struct gpuc_btf *btf, __u32 *storage);

/*
 * Looks among the types of @btf itself, not its base's. Returns 0, or
 *   -ESRCH     there is no such struct
 *   -ENOENT    it has no such member
 *   -EPROTO    the member has another type, is a bit field, or lies outside its struct
 *   -ENOTUNIQ  there are several structs of that name, and they disagree
 *   -EBADMSG   the type graph is damaged
 */
int gpuc_btf_find(const struct gpuc_btf *btf, const struct gpuc_btf_query *query,
		  struct gpuc_btf_member *member);

#endif
