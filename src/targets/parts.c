#include "targets/parts.h"

#include <errno.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"

enum {
	LARGEST_PART = 1 << 30
};

static struct error *explain_absence(const char *architecture, const char *home)
{
	if (architecture && text_equal(architecture, WINDOWS_FOLDER))
		return error_remedy(error_new("there is no collector here for Windows"),
				    "'make windows' builds it, and 'make install-windows' adds it");
	if (!architecture)
		return error_remedy(
			error_new("cannot find " COLLECTOR_NAME " in '%s' or its ../libexec/attune",
				  home),
			"install attune again, or copy " COLLECTOR_NAME " beside attune");
	return error_remedy(
		error_new("there is no collector here for the target's architecture, %s",
			  architecture),
		"attune has them for x86_64 and aarch64. 'make install-arm64' adds the latter; "
		"else copy "
		"the files of libexec/attune from such a machine to libexec/attune/ARCHITECTURE");
}

/* Beside us in the build folder, or under libexec once installed. */
struct error *find_collector_folder(const char *architecture, struct arena *arena,
				    const char **folder)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	if (!self)
		return error_remedy(error_os(errno, "cannot read /proc/self/exe"),
				    "mount proc on /proc");
	AUTO_FREE char *home = path_folder(self);
	struct utsname own;
	if (architecture && uname(&own) == 0 && text_equal(own.machine, architecture))
		architecture = NULL;
	/* The target has a say in it. */
	if (architecture && strpbrk(architecture, "./"))
		return explain_absence(architecture, home);
	array_each(place, ((const char *const[]){"", "/../libexec/attune"})) {
		*folder = arena_format(arena, "%s%s%s%s", home, *place, architecture ? "/" : "",
				       architecture ?: "");
		const char *name = text_equal(architecture ?: "", WINDOWS_FOLDER)
					   ? WINDOWS_COLLECTOR_NAME
					   : COLLECTOR_NAME;
		if (access(arena_format(arena, "%s/%s", *folder, name), X_OK) == 0)
			return NULL;
	}
	return explain_absence(architecture, home);
}

struct error *part_file_read(struct part_file *file, const char *folder)
{
	AUTO_FREE char *path = must_format("%s/%s", folder, file->name);
	AUTO_CLOSE int fd = file_open_regular(path);
	if (fd < 0 || !file_read_all(fd, LARGEST_PART, &file->contents))
		return error_remedy(error_os(errno, "cannot read '%s'", path),
				    "install attune again");
	SHA256Data(file->contents.items, file->contents.count, file->hash);
	return NULL;
}
