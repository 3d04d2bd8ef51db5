# Functions without call frame information, but for the root. A label follows each call.
	.macro	function name
	.type	\name, @function
\name:
	.endm
	.macro	end name
	.size	\name, . - \name
	.endm

	.text
function root
	.cfi_startproc
	.cfi_undefined rip
	.fill	8, 1, 0x90
	call	framed
root_called_framed:
	call	frameless
root_called_frameless:
	call	*%rax
root_called_register:
	call	*0x1000(%rax, %rbx, 8)
root_called_memory:
	.fill	8, 1, 0x90
root_called_nothing:
	hlt
	.cfi_endproc
end root

function framed
	endbr64
framed_before_push:
	push	%rbp
framed_after_push:
	xor	%eax, %eax
	mov	%rsp, %rbp
framed_body:
	call	frameless
framed_called_frameless:
	pop	%rbp
framed_at_return:
	ret
end framed

function frameless
	nop
frameless_body:
	nop
	ret
end frameless

	.section .note.GNU-stack, "", @progbits
