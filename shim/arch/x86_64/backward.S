/* Stands in front of PyTorch's Engine::execute. Like entry.S, it completes the caller's stack to a
 * struct call_frame. Its frame has a personality routine, which hears of any exception that passes
 * through, without the shim having to link a C++ runtime. */

#define POINTER_RELATIVE_32 0x1b

        .text
        .globl  hook_backward
        .hidden hook_backward
        .type   hook_backward, @function
hook_backward:
        .cfi_startproc
        .cfi_personality POINTER_RELATIVE_32, backward_unwound
        endbr64
        sub     $56, %rsp
        .cfi_adjust_cfa_offset 56
        mov     %rdi, 0(%rsp)
        mov     %rsi, 8(%rsp)
        mov     %rdx, 16(%rsp)
        mov     %rcx, 24(%rsp)
        mov     %r8, 32(%rsp)
        mov     %r9, 40(%rsp)
        mov     %rbp, 48(%rsp)
        mov     %rsp, %rdi
        call    backward_dispatch
        add     $56, %rsp
        .cfi_adjust_cfa_offset -56
        ret
        .cfi_endproc
        .size   hook_backward, . - hook_backward

        .section .note.GNU-stack, "", @progbits
