/*
 * Usage: packaged APK OFFSET. Maps code straight out of an archive, as Android's linker does, and
 * runs it for ever. With -DLIBRARY it is that code, which needs no relocation.
 */
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "spin.h"

#ifdef LIBRARY
static KEPT void in_the_apk(void)
{
	for (int turn = 0; turn < 1000000; turn++) /* the packaged line */
		MULTIPLY();
}

KEPT void library_entry(void)
{
	in_the_apk();
	STAY_ON_STACK();
}
#else
int main(int argc, char **argv)
{
	Elf64_Ehdr header;
	off_t offset = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	int fd = open(argv[1], O_RDONLY);
	char *image = mmap(NULL, 1 << 16, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, offset);
	if (image == MAP_FAILED)
		return 1;
	__builtin_memcpy(&header, image, sizeof(header));
	SAY_READY();
	for (;;)
		((void (*)(void))(image + header.e_entry))();
}
#endif
