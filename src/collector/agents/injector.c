#include "collector/agents/injector.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "base/cursor.h"
#include "base/file.h"
#include "binary/elf_file.h"

/* The places in x86-64's user_regs_struct, and its number for mmap. */
enum {
	R10 = 7,
	R9 = 8,
	R8 = 9,
	RAX = 10,
	RDX = 12,
	RSI = 13,
	RDI = 14,
	RIP = 16,
	FS_BASE = 21,
	REGISTERS = 27,
	CALL_MMAP = 9,
	PAGE = 4096,
};

struct tracee {
	pid_t pid;
	int memory;
	uint64_t registers[REGISTERS];
};

bool injector_suits(const struct launch *launch)
{
	AUTO_FREE char *path = launch_find_program(launch);
	AUTO_CLOSE int fd = path ? file_open_regular(path) : -1;
	AUTO(elf_file) struct elf_file file = {0};
	struct stat status;
	if (fstat(fd, &status) < 0 || (status.st_mode & (S_ISUID | S_ISGID)) ||
	    fgetxattr(fd, "security.capability", NULL, 0) >= 0)
		return false;
	error_free(elf_file_open(&file, fd));
	/* Go keeps something else at the thread pointer, and the loader itself can be run as a
	 * program. */
	return file.elf && elf_isa(&file) == ISA_X86_64 && !elf_segment_of_type(&file, PT_INTERP) &&
	       !elf_section_named(&file, ".go.buildinfo").handle &&
	       !elf_section_named(&file, ".gnu.version_d").handle;
}

/* Until the stop whose status is `wanted`. Passes signals on, and leaves an exit to be collected.
 */
static bool run_until(pid_t pid, enum __ptrace_request resume, int wanted)
{
	for (;;) {
		siginfo_t info = {0};
		int status;
		if (waitid(P_PID, pid, &info, WEXITED | WSTOPPED | WNOWAIT) < 0 ||
		    info.si_code != CLD_TRAPPED || waitpid(pid, &status, 0) < 0)
			return false;
		if (status >> 8 == wanted)
			return true;
		ptrace(resume, pid, 0, status >> 16 ? 0 : WSTOPSIG(status));
	}
}

static bool step(pid_t pid)
{
	return ptrace(PTRACE_SINGLESTEP, pid, 0, 0) == 0 &&
	       run_until(pid, PTRACE_SINGLESTEP, SIGTRAP);
}

static bool move_registers(pid_t pid, enum __ptrace_request request, uint64_t registers[REGISTERS])
{
	return ptrace(request, pid, NT_PRSTATUS,
		      &(struct iovec){registers, sizeof(uint64_t[REGISTERS])}) == 0;
}

static bool poke(const struct tracee *tracee, uint64_t address, struct bytes bytes)
{
	return pwrite(tracee->memory, bytes.data, bytes.size, (off_t)address) ==
	       (ssize_t)bytes.size;
}

/* Returns 0 on failure. */
static uint64_t map_in_tracee(const struct tracee *tracee, uint64_t size)
{
	uint64_t call[REGISTERS], pc = tracee->registers[RIP];
	memcpy(call, tracee->registers, sizeof(call));
	call[RAX] = CALL_MMAP;
	call[RDI] = call[R9] = 0;
	call[RSI] = size;
	call[RDX] = PROT_READ | PROT_WRITE | PROT_EXEC;
	call[R10] = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	call[R8] = UINT64_MAX;
	uint16_t original;
	if (pread(tracee->memory, &original, sizeof(original), (off_t)pc) != sizeof(original) ||
	    !poke(tracee, pc, BYTES_LITERAL("\x0f\x05")))
		return 0;
	bool is_done = move_registers(tracee->pid, PTRACE_SETREGSET, call) && step(tracee->pid) &&
		       move_registers(tracee->pid, PTRACE_GETREGSET, call);
	poke(tracee, pc, bytes_of(&original, sizeof(original)));
	return is_done && (int64_t)call[RAX] > 0 ? call[RAX] : 0;
}

/* What the agent imports is optional, and stays 0. */
static bool load_agent(const struct tracee *tracee, struct elf_file *agent, uint64_t base)
{
	bool is_loaded = true;
	vector_each(segment, &agent->segments)
		if (segment->p_type == PT_LOAD)
			is_loaded &= poke(tracee, base + segment->p_vaddr,
					  elf_load(agent, (struct image_addr){segment->p_vaddr},
						   segment->p_filesz));
	for (struct cursor list =
		     cursor_over(elf_section_bytes(elf_section_named(agent, ".rela.dyn")));
	     cursor_left(&list);) {
		uint64_t place = take_u64(&list), type = ELF64_R_TYPE(take_u64(&list)),
			 value = base + take_u64(&list);
		if (type == R_X86_64_RELATIVE)
			is_loaded &= poke(tracee, base + place, bytes_of(&value, sizeof(value)));
	}
	return is_loaded;
}

static bool inject(struct tracee *tracee, int library)
{
	AUTO(elf_file) struct elf_file agent = {0};
	error_free(elf_file_open(&agent, library));
	uint64_t size = 0;
	vector_each(segment, &agent.segments)
		size = MAX(size, (segment->p_vaddr + segment->p_memsz + PAGE - 1) / PAGE * PAGE);
	if (!agent.elf || !move_registers(tracee->pid, PTRACE_GETREGSET, tracee->registers))
		return false;
	uint64_t base = map_in_tracee(tracee, size + PAGE), thread_block = base + size;
	bool is_loaded = base && load_agent(tracee, &agent, base) &&
			 poke(tracee, thread_block, bytes_of(&thread_block, sizeof(thread_block)));
	if (is_loaded) {
		tracee->registers[RAX] = tracee->registers[RIP];
		tracee->registers[RIP] = base + agent.entry.v;
		/* Probes read the thread pointer before the C library has set one. */
		tracee->registers[FS_BASE] = thread_block;
	}
	return move_registers(tracee->pid, PTRACE_SETREGSET, tracee->registers) && is_loaded;
}

struct error *injector_release(struct launch *launch, int library, const char **problem)
{
	pid_t pid = launch->pid;
	*problem = "The program was not traced, as it is static and attune may not use ptrace on "
		   "it; link it dynamically";
	if (ptrace(PTRACE_SEIZE, pid, 0, PTRACE_O_TRACEEXEC) < 0)
		return launch_release(launch);
	TRY(launch_open_gate(launch));
	/* The step finishes the exec. */
	if (run_until(pid, PTRACE_CONT, SIGTRAP | PTRACE_EVENT_EXEC << 8) && step(pid)) {
		AUTO_FREE char *path = must_format("/proc/%d/mem", pid);
		AUTO_CLOSE int memory = open(path, O_RDWR | O_CLOEXEC);
		if (inject(&(struct tracee){pid, memory}, library))
			*problem = NULL;
	}
	ptrace(PTRACE_DETACH, pid, 0, 0);
	return launch_confirm(launch);
}
