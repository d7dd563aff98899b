/* Stands in front of PyTorch's Engine::execute. Its frame has a personality routine, which hears of
 * any exception that passes through, without the shim having to link a C++ runtime. */
#include "call_frame.inc"

#define POINTER_RELATIVE_32 0x1b

        .text
        .globl  hook_backward
        .hidden hook_backward
        .type   hook_backward, @function
hook_backward:
        .cfi_startproc
        .cfi_personality POINTER_RELATIVE_32, backward_unwound
        endbr64
        push_call_frame
        call    backward_dispatch
        pop_call_frame
        ret
        .cfi_endproc
        .size   hook_backward, . - hook_backward

        .section .note.GNU-stack, "", @progbits
