/* A PE file, or else a portable PDB for the assembly that is given. */
#include "harness.h"

#include "assembly_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool is_pdb = bytes_start_with(bytes_of(data, size), BYTES_LITERAL("BSJB"));
	write_file(is_pdb ? GIVEN("Plugin.pdb") : GIVEN("Input.dll"), bytes_of(data, size));
	AUTO_FREE char *path = realpath(is_pdb ? GIVEN("Plugin.dll") : GIVEN("Input.dll"), NULL);
	if (path)
		read_assembly(path, 0);
	return 0;
}
