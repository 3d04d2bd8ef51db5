#include "engines/ptrace/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engines/memory.h"
#include "engines/procfs.h"
#include "engines/user_registers.h"

/* The kernel's own results, which it turns into a restart on the way back to user code. */
enum {
	RESTART_ALWAYS = -513,
	RESTART_UNLESS_HANDLED = -514,
};

enum {
	CLOSE_32_BIT = 6,
	MEMORY_DEVICES = 1,
	LARGEST_TRANSFER = 0x7ffff000,
};

static const struct timed_call {
	uint64_t number;
	size_t timeout; /* the offset of its register */
	bool is_in_milliseconds;
	int result; /* when the time is up */
} timed_calls[] = {
	{SYS_epoll_wait, offsetof(struct user_regs_struct, r10), true, 0},
	{SYS_epoll_pwait, offsetof(struct user_regs_struct, r10), true, 0},
	{SYS_epoll_pwait2, offsetof(struct user_regs_struct, r10), false, 0},
	{SYS_io_getevents, offsetof(struct user_regs_struct, r8), false, 0},
	{SYS_rt_sigtimedwait, offsetof(struct user_regs_struct, rdx), false, -EAGAIN},
	{SYS_semtimedop, offsetof(struct user_regs_struct, r10), false, -EAGAIN},
};

static bool is_32_bit(const struct user_regs_struct *user)
{
	return (uint16_t)user->cs == CODE_SEGMENT_32_BIT;
}

static int64_t result_of(const struct user_regs_struct *user)
{
	return is_32_bit(user) ? (int32_t)user->rax : (int64_t)user->rax;
}

static void set_result(uint32_t tid, int64_t result)
{
	ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), result);
}

static const struct timed_call *timed_call_of(const struct user_regs_struct *user)
{
	array_each(timed, timed_calls)
		if (timed->number == user->orig_rax && !is_32_bit(user))
			return timed;
	return NULL;
}

static uint64_t deadline_of(uint32_t tid, const struct user_regs_struct *user, uint64_t began_by)
{
	const struct timed_call *timed = timed_call_of(user);
	if (!timed)
		return 0;
	uint64_t argument;
	memcpy(&argument, (const char *)user + timed->timeout, sizeof(argument));
	if (timed->is_in_milliseconds)
		return (int32_t)argument < 0 ? 0 : began_by + (uint32_t)argument * NS_PER_MS;
	struct timespec timeout;
	bool is_finite = memory_read(tid, argument, &timeout, sizeof(timeout)) == sizeof(timeout) &&
			 (uint64_t)timeout.tv_sec < INT32_MAX;
	return is_finite ? began_by + timespec_ns(timeout) : 0;
}

static bool is_watched_call(const struct watched_call *call, const struct user_regs_struct *user)
{
	return call->number == user->orig_rax && call->pc == user->rip && call->sp == user->rsp;
}

static void restart_or_time_out(uint32_t tid, const struct user_regs_struct *user,
				struct watched_call *call)
{
	bool is_up = call->deadline && clock_now() >= call->deadline;
	set_result(tid, is_up ? timed_call_of(user)->result : RESTART_UNLESS_HANDLED);
	if (is_up || !call->deadline)
		*call = (struct watched_call){0};
}

/* /dev/zero and the random sources: programs count on full reads, and one more does no harm. */
static bool is_short_endless_read(uint32_t tid, const struct user_regs_struct *user)
{
	bool is_read = user->orig_rax == SYS_read;
	if (is_32_bit(user) || (!is_read && user->orig_rax != SYS_getrandom) ||
	    result_of(user) <= 0 ||
	    user->rax >= MIN(is_read ? user->rdx : user->rsi, (unsigned long long)LARGEST_TRANSFER))
		return false;
	if (!is_read)
		return true;
	AUTO_FREE char *path = must_format("/proc/%u/fd/%d", tid, (int)user->rdi);
	struct statx status;
	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) < 0)
		return false;
	return S_ISCHR(status.stx_mode) && status.stx_rdev_major == MEMORY_DEVICES &&
	       (status.stx_rdev_minor == 5 ||
		(status.stx_rdev_minor >= 7 && status.stx_rdev_minor <= 9));
}

void system_call_on_interruption(uint32_t tid, const struct user_regs_struct *user,
				 uint64_t began_by, struct watched_call *call)
{
	if (!is_in_system_call(user))
		return;
	struct watched_call this = {user->orig_rax, user->rip, user->rsp};
	/* A close that was interrupted has given up its descriptor all the same. */
	if (result_of(user) == -EINTR &&
	    user->orig_rax != (is_32_bit(user) ? CLOSE_32_BIT : SYS_close)) {
		*call = this;
		call->deadline = deadline_of(tid, user, began_by);
		restart_or_time_out(tid, user, call);
	} else if (is_short_endless_read(tid, user)) {
		*call = this;
		call->must_finish = true;
		set_result(tid, RESTART_ALWAYS);
	}
}

void system_call_on_boundary(uint32_t tid, const struct user_regs_struct *user,
			     struct watched_call *call)
{
	bool is_entry = result_of(user) == -ENOSYS;
	if (!is_watched_call(call, user) || (!is_entry && result_of(user) != -EINTR))
		*call = (struct watched_call){0};
	else if (!is_entry)
		restart_or_time_out(tid, user, call);
}

bool system_call_wrote_less(uint32_t tid, const struct user_regs_struct *user)
{
	bool is_write = user->orig_rax == SYS_write ||
			(user->orig_rax == SYS_sendto && !(user->r10 & MSG_DONTWAIT));
	if (is_32_bit(user) || !is_write || result_of(user) <= 0 ||
	    user->rax >= MIN(user->rdx, (unsigned long long)LARGEST_TRANSFER))
		return false;
	AUTO_FREE char *file = must_format("fdinfo/%d", (int)user->rdi);
	AUTO(buffer) struct buffer contents = {0};
	const char *flags = strstr(procfs_read(tid, file, &contents), "flags:");
	return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}
