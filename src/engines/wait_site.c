#include "engines/wait_site.h"

#include <arpa/inet.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/stat.h>

#include "engines/io_calls.h"
#include "engines/platform/call_numbers.h"

enum {
	LARGEST_TID = 1 << 22,
	/* Words of glibc's pthread_mutex_t, and the state of its lock while threads wait. */
	MUTEX_OWNER = 2,
	MUTEX_CONTENDED = 2,
	/* Words of its sem_t. */
	SEMAPHORE_WAITERS = 1,
	SEMAPHORE_SHARING = 2,
	SEMAPHORE_IS_SHARED = 128,
};

/* Apart from the calls of io_calls.h. */
static const struct {
	int16_t number, number_in_32_bit;
	enum sync_kind kind;
} calls[] = {
	{SYS_futex, 240, SYNC_FUTEX},
	{NO_SUCH_CALL, 422, SYNC_FUTEX},
	{SYS_ioctl, 54, SYNC_FILE},
	{SYS_fcntl, 221, SYNC_FILE},
	{SYS_flock, 143, SYNC_FILE},
	{NO_SUCH_CALL, 102, SYNC_SOCKET}, /* socketcall */
	{SYS_poll, 168, SYNC_POLL},
	{SYS_ppoll, 309, SYNC_POLL},
	{NO_SUCH_CALL, 414, SYNC_POLL},
	{SYS_select, 142, SYNC_POLL},
	{SYS_pselect6, 308, SYNC_POLL},
	{NO_SUCH_CALL, 413, SYNC_POLL},
	{SYS_epoll_wait, 256, SYNC_POLL},
	{SYS_epoll_pwait, 319, SYNC_POLL},
	{SYS_epoll_pwait2, 441, SYNC_POLL},
	{SYS_io_getevents, 247, SYNC_POLL},
	{SYS_io_uring_enter, 426, SYNC_POLL},
	{SYS_nanosleep, 162, SYNC_SLEEP},
	{SYS_clock_nanosleep, 267, SYNC_SLEEP},
	{NO_SUCH_CALL, 407, SYNC_SLEEP},
	{SYS_wait4, 114, SYNC_CHILD},
	{NO_SUCH_CALL, 7, SYNC_CHILD}, /* waitpid */
	{SYS_waitid, 284, SYNC_CHILD},
	{SYS_vfork, 190, SYNC_CHILD},
	{SYS_clone, 120, SYNC_CHILD},
	{SYS_clone3, 435, SYNC_CHILD},
	{SYS_pause, 29, SYNC_SIGNAL},
	{SYS_rt_sigsuspend, 179, SYNC_SIGNAL},
	{SYS_rt_sigtimedwait, 177, SYNC_SIGNAL},
	{SYS_semop, NO_SUCH_CALL, SYNC_SEMAPHORE},
	{SYS_semtimedop, 420, SYNC_SEMAPHORE},
};

/* These take a path, or close their descriptor before they block. */
static bool is_file_call_without_descriptor(const struct wait_site *site)
{
	static const int16_t numbers[] = {
		SYS_open,   SYS_openat,	  SYS_close,	 SYS_stat,  SYS_lstat,	  SYS_newfstatat,
		SYS_statx,  SYS_access,	  SYS_readlink,	 SYS_mkdir, SYS_unlink,	  SYS_unlinkat,
		SYS_rename, SYS_renameat, SYS_renameat2, SYS_sync,  SYS_truncate, SYS_msync};
	array_each(number, numbers)
		if (*number == site->call && !site->is_32_bit)
			return true;
	return false;
}

enum sync_kind call_sync_kind(int32_t call, bool is_32_bit)
{
	array_each(known, calls)
		if (call >= 0 && call == (is_32_bit ? known->number_in_32_bit : known->number))
			return known->kind;
	enum io_kind io = io_kind_of_call(call, is_32_bit);
	return io == IO_NONE || io == IO_OPENS ? SYNC_OTHER : SYNC_FILE;
}

static uint32_t futex_command(const struct wait_site *site)
{
	return (uint32_t)site->arguments[1] & FUTEX_CMD_MASK;
}

static uint32_t as_tid(uint32_t word)
{
	return word < LARGEST_TID ? word : 0;
}

static bool is_join(const struct wait_site *site)
{
	return (uint32_t)site->arguments[1] == (FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME) &&
	       as_tid(site->arguments[2]);
}

uint32_t wait_site_holder(const struct wait_site *site)
{
	uint32_t expected = site->arguments[2];
	if (!wait_site_is_on_futex(site))
		return 0;
	if (is_join(site))
		return expected;
	/* Robust and priority-inheriting mutexes have their owner in the futex itself. */
	if (futex_command(site) == FUTEX_LOCK_PI ||
	    (futex_command(site) == FUTEX_WAIT && (expected & FUTEX_WAITERS)))
		return as_tid(site->futex_words[0] & FUTEX_TID_MASK);
	return futex_command(site) == FUTEX_WAIT && expected == MUTEX_CONTENDED
		       ? as_tid(site->futex_words[MUTEX_OWNER])
		       : 0;
}

bool wait_site_may_have_holder(const struct wait_site *site)
{
	struct wait_site held = *site;
	held.futex_words[0] = held.futex_words[MUTEX_OWNER] = 1;
	return wait_site_holder(&held);
}

bool wait_site_has_timeout(const struct wait_site *site)
{
	return site->arguments[3] != 0;
}

/* A stripped glibc has no name for the functions that block, so their futex calls must tell. */
static enum sync_kind kind_of_futex(const struct wait_site *site)
{
	const uint32_t *words = site->futex_words;
	uint32_t expected = site->arguments[2];
	if (is_join(site))
		return SYNC_JOIN;
	/* libgomp's mutex is -1 while threads wait. */
	if (wait_site_holder(site) || futex_command(site) == FUTEX_LOCK_PI ||
	    (futex_command(site) == FUTEX_WAIT && expected == UINT32_MAX))
		return SYNC_MUTEX;
	bool is_semaphore = futex_command(site) == FUTEX_WAIT_BITSET &&
			    (site->arguments[1] & FUTEX_CLOCK_REALTIME) && !expected &&
			    as_tid(words[SEMAPHORE_WAITERS]) &&
			    !(words[SEMAPHORE_SHARING] & ~(uint32_t)SEMAPHORE_IS_SHARED);
	return is_semaphore ? SYNC_SEMAPHORE : SYNC_FUTEX;
}

enum sync_kind wait_site_kind(const struct wait_site *site)
{
	if (site->is_stopped)
		return SYNC_STOPPED;
	if (site->call < 0)
		return site->has_user_code ? SYNC_PAGE_FAULT : SYNC_OTHER;
	enum sync_kind kind = call_sync_kind(site->call, site->is_32_bit);
	if (kind == SYNC_FUTEX)
		return kind_of_futex(site);
	if (kind == SYNC_FILE)
		return S_ISSOCK(site->mode) ? SYNC_SOCKET : S_ISFIFO(site->mode) ? SYNC_PIPE : kind;
	return is_file_call_without_descriptor(site) ? SYNC_FILE : kind;
}

void wait_site_name_endpoint(struct wait_site *site, const struct endpoint *endpoint)
{
	char address[INET6_ADDRSTRLEN] = "";
	inet_ntop(endpoint->is_version_6 ? AF_INET6 : AF_INET,
		  endpoint->remote_port ? endpoint->remote : endpoint->local, address,
		  sizeof(address));
	snprintf(site->name, sizeof(site->name), endpoint->is_version_6 ? "[%s]:%u" : "%s:%u",
		 address, endpoint->remote_port ?: endpoint->local_port);
}
