/* The way into and out of a traced function on x86-64. Both leave every register as it was. */

#define STUB_SIZE 32
#define STUB_COUNT (1 << 20)

.macro save_registers
	push %rbp
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	push %rdi
	push %rsi
	push %rdx
	push %rcx
	push %r8
	push %r9
	push %r10
	push %r11
	and $-16, %rsp
.endm

.macro restore_registers
	mov -8(%rbp), %rdi
	mov -16(%rbp), %rsi
	mov -24(%rbp), %rdx
	mov -32(%rbp), %rcx
	mov -40(%rbp), %r8
	mov -48(%rbp), %r9
	mov -56(%rbp), %r10
	mov -64(%rbp), %r11
	leave
	.cfi_def_cfa_register %rsp
	.cfi_adjust_cfa_offset -8
	.cfi_restore %rbp
.endm

.macro function name
	.globl \name
	.hidden \name
	.type \name, @function
	.p2align 4
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

	.text

/*
 * A trampoline has pushed rax, and put the address of the function's moved instructions there.
 * A stub calls those, so the processor still predicts each return.
 */
function probe_entry
	.cfi_def_cfa_offset 16
	push %rax
	.cfi_adjust_cfa_offset 8
	push %rax
	.cfi_adjust_cfa_offset 8
	save_registers
	mov %rax, %rdi
	lea 32(%rbp), %rsi
	call calls_enter
	mov %rax, 8(%rbp)
	test %rax, %rax
	restore_registers
	mov 16(%rsp), %rax
	jz 1f
	.cfi_remember_state
	lea 32(%rsp), %rsp
	.cfi_def_cfa_offset 0
	jmp *-32(%rsp)
	.cfi_restore_state
1:	lea 24(%rsp), %rsp
	.cfi_def_cfa_offset 8
	jmp *-16(%rsp)
end probe_entry

/* A stub has put the real return address back. */
function probe_exit
	push %rax
	.cfi_adjust_cfa_offset 8
	save_registers
	lea 16(%rbp), %rdi
	call calls_leave
	restore_registers
	pop %rax
	.cfi_adjust_cfa_offset -8
	ret
end probe_exit

/* An empty function with a probe, whose id is FUNCTION_OF_CALIBRATION. */
function probed_nothing
	jmp 1f
	.p2align 6
1:	push %rax
	lea 2f(%rip), %rax
	jmp *entry_pointer(%rip)
	.long 3
2:	jmp 3f
	.p2align 4
3:	ret
end probed_nothing

/* The collector starts a static program here, with its own entry point in rax. */
function agent_entry
	.cfi_undefined %rip
	mov %rsp, %r12
	mov %rax, %r13
	mov %rdx, %r14
	mov (%rsp), %rdi
	lea 8(%rsp), %rsi
	lea 16(%rsp, %rdi, 8), %rdx
	and $-16, %rsp
	call agent_start
	mov %r12, %rsp
	mov %r14, %rdx
	jmp *%r13
end agent_entry

	.section .data.rel.ro, "aw"
	.p2align 3
entry_pointer:
	.quad probe_entry

	.bss
	.p2align 12
	.globl return_stubs
	.hidden return_stubs
return_stubs:
	.skip STUB_SIZE * STUB_COUNT

/*
 * Lets exceptions and debuggers pass a stub, whose last word is the real return address. Its CFA is
 * 4 above the caller's stack pointer, as an unwinder tells frames apart by their CFAs.
 */
.macro describe_stubs
	.p2align 3
1:	.long 3f - 2f
2:	.long 0
	.byte 1
	.asciz "zR"
	.byte 1, 0x78, 16 /* the two alignments, and the return address's column */
	.byte 1, 0x1b /* addresses are relative, in 4 bytes */
	.p2align 3, 0
3:	.long 5f - 4f
4:	.long 4b - 1b
	.long return_stubs - .
	.long STUB_SIZE * STUB_COUNT
	.byte 0
	/* CFA = rsp + 4 + ((rip & 31) >= 10) * 8 */
	.byte 0x0f, 11, 0x77, 4, 0x80, 0, 0x4f, 0x1a, 0x3a, 0x2a, 0x33, 0x24, 0x22
	/* rsp = CFA - 4 */
	.byte 0x16, 7, 2, 0x34, 0x1c
	/* rip is at (rip & -32) + 24 */
	.byte 0x10, 16, 7, 0x80, 0, 0x09, 0xe0, 0x1a, 0x23, 24
	.p2align 3, 0
5:
.endm

	.section .eh_frame, "a", @unwind
	describe_stubs

/* A static program has no loader that would find the table above. */
	.section .rodata
	.p2align 3
	.globl frames_of_stubs
	.hidden frames_of_stubs
frames_of_stubs:
	describe_stubs
	.long 0

	.section .note.GNU-stack, "", @progbits
