/*
 * The assemblies that the arguments name, and the PDBs beside them, go with seeded damage through
 * all that reads them. A crash or a hang is a failure. The copies are made in the current folder.
 */
#include "support/unit.h"

#include <fcntl.h>
#include <stdio.h>

#include "../fuzz/assembly_reader.h"

enum {
	MUTATIONS = 1500,
	SECONDS_UNTIL_HUNG = 30,
};

/* Headers and directories are small, so they get a share of their own. */
static void write_copy(const char *path, struct bytes original, size_t damage, uint64_t *seed)
{
	AUTO(buffer) struct buffer copy = {0};
	put_bytes(&copy, original);
	const uint8_t *root = copy.count ? memmem(copy.items, copy.count, "BSJB", 4) : NULL;
	size_t starts[] = {0, root ? root - copy.items : 0, random_below(seed, copy.count + 1)};
	size_t start = starts[random_below(seed, ARRAY_SIZE(starts))],
	       span = 256U << random_below(seed, 12);
	for (size_t i = 0; i < damage && start < copy.count; i++)
		copy.items[start + random_below(seed, MIN(span, copy.count - start))] =
			random_below(seed, 256);
	copy.count =
		damage && !random_below(seed, 16) ? random_below(seed, copy.count + 1) : copy.count;
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	require(write(fd, copy.items, copy.count) == (ssize_t)copy.count);
}

int main(int count, char **arguments)
{
	uint64_t seed = 1;
	for (char **path = arguments + 1; path < arguments + count; path++) {
		AUTO(buffer) struct buffer assembly = {0}, pdb = {0};
		AUTO_FREE char *pdb_path =
			must_format("%.*spdb", (int)(strlen(*path) - strlen("dll")), *path);
		AUTO_CLOSE int fd = open_or_fail(*path), pdb_fd = open(pdb_path, O_RDONLY);
		require(file_read_all(fd, SIZE_MAX, &assembly));
		file_read_all(pdb_fd, SIZE_MAX, &pdb);
		for (size_t round = 0; round < MUTATIONS; round++) {
			alarm(SECONDS_UNTIL_HUNG);
			size_t damage = round ? 1U << random_below(&seed, 9) : 0;
			bool is_of_pdb = pdb.count && round % 2;
			write_copy(path_base_name(*path), buffer_bytes(&assembly),
				   is_of_pdb ? 0 : damage, &seed);
			write_copy(path_base_name(pdb_path), buffer_bytes(&pdb),
				   is_of_pdb ? damage : 0, &seed);
			size_t named = read_assembly(path_base_name(*path), seed);
			if (!round && named)
				printf("%s: %zu named\n", *path, named);
		}
	}
	return 0;
}
