/* The code objects that the target has mapped. A file is held open from its mapping on. */
#pragma once

#include "binary/dotnet/bundle.h"
#include "collector/address_space.h"
#include "engines/engine.h"
#include "model/records.h"
#include "unwind/pe_table.h"
#include "unwind/table.h"
#include "unwind/walker.h"

struct mapped_object {
	object_id local_id;	   /* stands in the walker's frames */
	struct code_object record; /* its id is 0 until the host has been told of it */
	int fd;
	uint32_t identity;  /* of its file, among the identities */
	uint64_t missed_at; /* when that was found deleted or changed, and unmapped */
	bool is_loaded;
	struct elf_file file;
	struct unwind_table table;
	struct map frame_by_address;
	struct pe_table *precompiled; /* of an assembly */
	bool is_examined;	      /* for a runtime */
	const struct runtime_ops *runtime;
	bool has_listed_bundle;
	bundle bundled;
	const struct mapped_object *archive; /* that it was copied out of */
	uint64_t start_in_archive;
};

/* A zeroed set is empty. */
struct objects {
	struct arena arena;
	VECTOR(struct mapped_object *) all;
	VECTOR(struct mapped_object *) files; /* those of mappings, until they are closed */
	struct interner identities;
	struct interner function_identities;
	VECTOR(object_id) shared_functions; /* by those */
	struct map by_identity, pid_by_namespace;
	struct mapped_object *unknown, *kernel, *vdso, *vdso_32_bit, *truncations[WALK_END_COUNT];
};

void objects_deinit(struct objects *objects);

/* Takes over `fd`, which may be -1. */
struct mapped_object *objects_add(struct objects *objects, struct code_object record, int fd);
/* For one that nothing points to. Its id then stands for unknown code, and is not given again. */
void objects_release(struct objects *objects, object_id local_id);
struct mapped_object *objects_of_mapping(struct objects *objects, const struct mapping_news *news);
/* Frees what was read of it. If its file is mapped again, that is another object. */
void objects_close_file(struct objects *objects, struct mapped_object *object);
struct mapped_object *objects_unknown(struct objects *objects);
struct mapped_object *objects_kernel(struct objects *objects);
struct mapped_object *objects_truncation(struct objects *objects, enum walk_end end);

static inline struct mapped_object *objects_get(const struct objects *objects, object_id local_id)
{
	return objects->all.items[local_id - 1];
}

/* Reads the file's tables at first need. NULL unless it is an ELF file that can be read. */
struct unwind_table *object_unwind_table(struct mapped_object *object);
/* The kind of runtime that it is the heart of, or NULL. */
const struct runtime_ops *object_runtime(struct mapped_object *object);
/* What is added to a loaded file's addresses, if `mapping` is of its code. */
bool object_bias(const struct mapped_object *object, const struct mapping *mapping, uint64_t *bias);
