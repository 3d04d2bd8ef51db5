/* Portable executables: Windows's programs, and .NET's assemblies. An address is relative to the
 * image's base. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "model/ids.h"

enum pe_directory_index {
	PE_EXPORTS = 0,
	PE_EXCEPTIONS = 3,
	PE_DEBUG = 6,
	PE_CLI_HEADER = 14,
	PE_DIRECTORY_COUNT = 16
};

enum {
	GUID_SIZE = 16
};

struct pe_extent {
	uint32_t address, size;
};

struct pe_section {
	uint32_t address, size, file_offset;
	struct bytes contents; /* once they are loaded */
};

struct pe_file {
	int fd;		       /* borrowed */
	struct bytes build_id; /* its time stamp, mostly a hash, and its size in memory */
	struct pe_extent directories[PE_DIRECTORY_COUNT];
	VECTOR(struct pe_section) sections;
	struct arena arena;
};

/* What a file says of its debug information. Each part may be empty. */
struct pdb_reference {
	struct bytes guid;
	const char *path;
	struct bytes embedded;
};

bool pe_file_open(struct pe_file *file, int fd);
void pe_file_deinit(struct pe_file *file);

bool pe_address_of(const struct pe_file *file, uint64_t file_offset, struct image_addr *address);
/* Gives as many of the bytes as their section has. */
struct bytes pe_read(const struct pe_file *file, uint64_t address, void *out, size_t size);
/* The same, into the file's arena. */
struct bytes pe_load(struct pe_file *file, struct pe_extent extent);
/* Up to the end of their section, all of which is kept from then on. */
struct bytes pe_bytes_from(struct pe_file *file, uint32_t address);
struct pdb_reference pe_pdb_reference(struct pe_file *file);

struct pe_export {
	uint32_t address;
	const char *name;
};

typedef VECTOR(struct pe_export) pe_export_list;

/* Those with names, by address. The names live as long as the file. */
void pe_list_exports(struct pe_file *file, pe_export_list *exports);
