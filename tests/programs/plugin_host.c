/* Usage: plugin_host [LIBRARY MILLISECONDS]... Loads, runs and unloads each, and prints where. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*run)(double) = library ? dlsym(library, "run") : NULL;
		if (!run)
			return 1;
		run(strtod(argv[i + 1], NULL));
		printf("%p\n", (void *)run);
		dlclose(library);
	}
	return 0;
}
