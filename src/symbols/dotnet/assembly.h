/* An assembly with its PDB: the names and lines of its methods. */
#pragma once

#include "base/map.h"
#include "binary/dotnet/portable_pdb.h"
#include "model/names.h"
#include "model/records.h"
#include "symbols/search.h"

struct assembly {
	const struct code_object *object;
	const struct symbol_search *search;
	int fd;
	struct pe_file file;
	struct metadata metadata, pdb;
	struct symbol_status status;
	struct arena arena;
	struct map method_by_token, path_by_document;
};

struct assembly_method {
	struct function_description function;
	struct {
		const struct sequence_point *items;
		size_t count;
	} points;
};

/* As module_open. */
void assembly_open(struct assembly *assembly, const struct code_object *object, int fd,
		   const struct symbol_search *search);
void assembly_deinit(struct assembly *assembly);
/* NULL if there is no such method. */
const struct assembly_method *assembly_method(struct assembly *assembly, uint32_t token);
/* The file is NULL where there is no line. */
struct location assembly_locate(struct assembly *assembly, const struct assembly_method *method,
				int32_t il_offset);
/* Of a file that one of its locations names. */
bool assembly_read_source(const struct assembly *assembly, const char *path, struct arena *arena,
			  struct source_text *source);
