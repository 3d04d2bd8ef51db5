#include "run/result_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define RESULT_FILE "result.db"

/* Sorted, without `.` and `..`. Returns false, with errno set, if the folder cannot be read. */
static bool list_folder(const char *folder, struct arena *arena, text_list *names)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, versionsort);
	if (count < 0)
		return false;
	for (int i = 0; i < count; i++) {
		if (!text_equal(entries[i]->d_name, ".") && !text_equal(entries[i]->d_name, ".."))
			vector_push(names, arena_strdup(arena, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return true;
}

static struct error *explain_failure(int code, const char *path)
{
	bool is_full = code == ENOSPC || code == EDQUOT;
	return error_remedy(error_os(code, "cannot create '%s'", path),
			    is_full ? "make room, or put the result on another disk with -r DIR"
				    : "name a folder that you can write to with -r DIR");
}

/* The result of `sudo attune` belongs to the user who typed that. */
static void give_to_sudo_user(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");
	if (geteuid() == 0 && user && group)
		(void)!fchown(fd, strtoul(user, NULL, 10), strtoul(group, NULL, 10));
}

/* Returns a descriptor of the new folder, or -1 with errno set. */
static int make_folder(const char *folder, mode_t mode)
{
	if (mkdir(folder, mode) < 0)
		return -1;
	AUTO_FREE char *bare = must_strdup(folder);
	for (size_t end = strlen(bare); end > 1 && bare[end - 1] == '/';)
		bare[--end] = '\0';
	int fd = open(bare, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd >= 0)
		give_to_sudo_user(fd);
	return fd;
}

static unsigned long next_number(struct arena *arena)
{
	AUTO_VECTOR text_list names = {0};
	list_folder(".", arena, &names);
	unsigned long number = 0;
	vector_each(name, &names)
		if (fnmatch("r[0-9][0-9][0-9]?([0-9])[a-z][a-z]*([a-z])", *name, FNM_EXTMATCH) == 0)
			number = MAX(number, strtoul(*name + 1, NULL, 10) + 1);
	return number;
}

/* A result holds source text and kernel addresses, so it starts out private. */
static struct error *make_numbered_folder(const char *suffix, struct arena *arena,
					  struct new_result *result)
{
	unsigned long number = next_number(arena);
	do {
		result->folder = arena_format(arena, "r%03lu%s", number++, suffix);
		result->handle = make_folder(result->folder, 0700);
	} while (result->handle < 0 && errno == EEXIST);
	result->made_folder = result->handle >= 0;
	return result->made_folder ? NULL : explain_failure(errno, result->folder);
}

static bool holds(const char *folder, const char *name)
{
	AUTO_FREE char *path = must_format("%s/%s", folder, name);
	return access(path, F_OK) == 0;
}

static void leave_mark(int folder, const char *mark)
{
	close_descriptor(&(int){openat(folder, mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)});
}

/* The first rank to come makes it. It appears with its mark inside, so the others know it. */
static const char *numbered_folder_of_job(const char *suffix, const char *part, const char *mark,
					  struct arena *arena)
{
	char draft[] = ".attune-XXXXXX";
	AUTO_CLOSE int handle = mkdtemp(draft) ? open(draft, O_DIRECTORY | O_CLOEXEC) : -1;
	leave_mark(handle, mark);
	give_to_sudo_user(handle);
	unsigned long next = next_number(arena);
	for (unsigned long number = next - (next > 0);; number++) {
		const char *folder = arena_format(arena, "r%03lu%s", number, suffix);
		if (number >= next && rename(draft, folder) == 0)
			return folder;
		if ((holds(folder, mark) && !holds(folder, part)) ||
		    (number >= next && (handle < 0 || access(folder, F_OK) < 0))) {
			unlinkat(handle, mark, 0);
			rmdir(draft);
			return folder;
		}
	}
}

static struct error *explain_occupied(const char *folder)
{
	return error_remedy(error_new("the result folder '%s' is not empty", folder),
			    "name another with -r, or leave -r out to get a new one");
}

static struct error *make_named_folder(struct arena *arena, struct new_result *result)
{
	const char *folder = result->folder;
	for (const char *slash = folder;
	     *slash && (slash = strchr(slash + 1, '/')) && slash[strspn(slash, "/")];)
		close_descriptor(
			&(int){make_folder(arena_copy(arena, folder, slash - folder), 0777)});
	result->handle = make_folder(folder, 0700);
	result->made_folder = result->handle >= 0;
	AUTO_VECTOR text_list names = {0};
	if (!result->made_folder && (errno != EEXIST || !list_folder(folder, arena, &names)))
		return explain_failure(
			errno == ENOTDIR && access(folder, F_OK) == 0 ? EEXIST : errno, folder);
	/* A rank leaves the mark before its part. */
	if (names.count && !(result->job_mark && holds(folder, result->job_mark)))
		return explain_occupied(folder);
	if (!result->made_folder)
		result->handle = open(folder, O_DIRECTORY | O_CLOEXEC);
	if (result->job_mark)
		leave_mark(result->handle, result->job_mark);
	return NULL;
}

struct error *result_folder_claim(const char *folder, const char *suffix, struct rank rank,
				  struct arena *arena, struct new_result *result)
{
	*result = (struct new_result){folder, -1, -1};
	const char *part =
		rank.number ? arena_format(arena, "result.%u.db", rank.number) : RESULT_FILE;
	if (rank.job) {
		result->job_mark = arena_format(arena, "job.%s", rank.job);
		result->folder =
			folder ?: numbered_folder_of_job(suffix, part, result->job_mark, arena);
	}
	TRY(result->folder ? make_named_folder(arena, result)
			   : make_numbered_folder(suffix, arena, result));
	result->shown_path = arena_format(arena, "%s/%s", result->folder, part);
	result->pinned_path = arena_format(arena, "/proc/self/fd/%d/%s", result->handle, part);
	result->file = openat(result->handle, part, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (result->file < 0) {
		struct error *error = errno == EEXIST ? explain_occupied(result->folder)
						      : explain_failure(errno, result->shown_path);
		result_folder_release(result, true);
		return error;
	}
	give_to_sudo_user(result->file);
	return NULL;
}

/* Returns whether the mark was all that the job had left. */
static bool take_back_mark(const struct new_result *result)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list names = {0};
	return result->job_mark && list_folder(result->folder, &arena, &names) &&
	       names.count == 1 && unlinkat(result->handle, result->job_mark, 0) == 0;
}

void result_folder_release(struct new_result *result, bool is_abandoned)
{
	if (is_abandoned && result->file >= 0)
		unlinkat(result->handle, path_base_name(result->shown_path), 0);
	if (is_abandoned && (take_back_mark(result) || result->made_folder))
		rmdir(result->folder);
	close_descriptor(&result->file);
	close_descriptor(&result->handle);
}

bool result_is_part_name(const char *name)
{
	return fnmatch("result?(.+([0-9])).db", name, FNM_EXTMATCH) == 0;
}

struct dated_folder {
	const char *name;
	uint64_t time;
};

static int newest_first(const void *left, const void *right)
{
	const struct dated_folder *a = left, *b = right;
	return COMPARE(b->time, a->time) ?: strverscmp(b->name, a->name);
}

/* Only some ranks of a job may have been profiled, so it need not be result.db. */
static const char *first_part_in(const char *folder, struct arena *arena)
{
	AUTO_VECTOR text_list names = {0};
	if (!holds(folder, RESULT_FILE))
		list_folder(folder, arena, &names);
	vector_each(name, &names)
		if (result_is_part_name(*name))
			return arena_format(arena, "%s/%s", folder, *name);
	return arena_format(arena, "%s/" RESULT_FILE, folder);
}

/* By when it was made, since `attune resolve` changes an old result. */
void result_folder_list_in(const char *parent, struct arena *arena, text_list *folders)
{
	AUTO_VECTOR text_list names = {0};
	list_folder(parent, arena, &names);
	AUTO_VECTOR VECTOR(struct dated_folder) found = {0};
	vector_each(name, &names) {
		struct statx status;
		if (statx(AT_FDCWD,
			  first_part_in(arena_format(arena, "%s/%s", parent, *name), arena), 0,
			  STATX_BTIME | STATX_MTIME, &status) < 0)
			continue;
		struct statx_timestamp made =
			status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_mtime;
		vector_push(&found,
			    (struct dated_folder){*name, timespec_ns((struct timespec){
								 made.tv_sec, made.tv_nsec})});
	}
	vector_sort(&found, newest_first);
	vector_each(folder, &found)
		vector_push(folders, folder->name);
}

static struct error *find_newest(struct arena *arena, const char **folder)
{
	AUTO_VECTOR text_list folders = {0};
	result_folder_list_in(".", arena, &folders);
	*folder = folders.count ? folders.items[0] : NULL;
	return *folder ? NULL
		       : error_remedy(error_new("there is no result in this folder"),
				      "name one with -r DIR, or make one: attune collect hotspots "
				      "-- PROGRAM");
}

static struct error *add_part(const char *path, struct arena *arena, text_list *files)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	AUTO_FREE char *absolute = fd < 0 ? NULL : realpath(path, NULL);
	if (absolute) {
		vector_push(files, arena_strdup(arena, absolute));
		return NULL;
	}
	const char *remedy = errno == EACCES ? "a result is private to its owner, who can share it "
					       "with: chmod -R a+rX DIR"
					     : "give -r the folder that 'attune collect' made";
	return error_remedy(error_os(errno, "cannot open the result '%s'", path), "%s", remedy);
}

struct error *result_folder_list_parts(const char **folder, struct arena *arena, text_list *files)
{
	if (!*folder)
		TRY(find_newest(arena, folder));
	AUTO_VECTOR text_list names = {0};
	/* The file itself will do, as when it came by mail. */
	if (!list_folder(*folder, arena, &names))
		return add_part(errno == EACCES ? arena_format(arena, "%s/" RESULT_FILE, *folder)
						: *folder,
				arena, files);
	for (int is_numbered = 0; is_numbered < 2; is_numbered++)
		vector_each(name, &names)
			if (result_is_part_name(*name) &&
			    text_equal(*name, RESULT_FILE) != is_numbered)
				TRY(add_part(arena_format(arena, "%s/%s", *folder, *name), arena,
					     files));
	return files->count ? NULL
			    : error_remedy(error_new("'%s' is not a result: it has no " RESULT_FILE,
						     *folder),
					   "give -r the folder that 'attune collect' made");
}
