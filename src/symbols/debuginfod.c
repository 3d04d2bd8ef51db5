#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>

#define LIBRARY_FUNCTION(library, name) ((typeof(&(name)))dlsym(library, #name))

static bool is_enabled(const struct symbol_search *search)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	return !search->offline && servers && *servers;
}

/* Loaded at need: with curl and TLS behind it, linking it would slow the start of every command. */
static void *load_library(void)
{
	return dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
}

static int is_cancelled(debuginfod_client *client, long done, long total)
{
	(void)done;
	(void)total;
	const struct symbol_search *search =
		LIBRARY_FUNCTION(load_library(), debuginfod_get_user_data)(client);
	return search->cancelled && *search->cancelled;
}

/* Returns a descriptor or a negated errno value. Without a source path, asks for the debug file. */
static int download(const struct symbol_search *search, struct bytes build_id,
		    const char *source_path)
{
	if (search->cancelled && *search->cancelled)
		return -ECANCELED;
	void *library = load_library();
	debuginfod_client *client = library ? LIBRARY_FUNCTION(library, debuginfod_begin)() : NULL;
	if (!client)
		return -ELIBACC;
	LIBRARY_FUNCTION(library, debuginfod_set_user_data)(client, (void *)search);
	LIBRARY_FUNCTION(library, debuginfod_set_progressfn)(client, is_cancelled);
	int size = (int)build_id.size;
	int fd = source_path ? LIBRARY_FUNCTION(library, debuginfod_find_source)(
				       client, build_id.data, size, source_path, NULL)
			     : LIBRARY_FUNCTION(library, debuginfod_find_debuginfo)(
				       client, build_id.data, size, NULL);
	LIBRARY_FUNCTION(library, debuginfod_end)(client);
	return fd < 0 && search->cancelled && *search->cancelled ? -ECANCELED : fd;
}

int debuginfod_open_debug_file(const struct symbol_search *search, struct bytes build_id,
			       const char **problem)
{
	if (!is_enabled(search) || !build_id.size)
		return -1;
	int fd = download(search, build_id, NULL);
	if (fd == -ENOENT)
		*problem = "no debuginfod server has its debug file";
	else if (fd == -ELIBACC)
		*problem = "DEBUGINFOD_URLS is set, but libdebuginfod is not installed";
	else if (fd == -ECANCELED)
		*problem = "the download of its debug file was interrupted";
	else if (fd < 0)
		*problem = "the servers in DEBUGINFOD_URLS could not be reached";
	return MAX(fd, -1);
}

int debuginfod_open_source(const struct symbol_search *search, struct bytes build_id,
			   const char *path)
{
	/* The protocol takes absolute paths only. */
	return is_enabled(search) && build_id.size && *path == '/'
		       ? MAX(download(search, build_id, path), -1)
		       : -1;
}
