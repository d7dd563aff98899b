/* Completes the caller's stack to a struct call_frame, as the first argument of the next call:
 *
 *      on entry                      at the call
 *      | argument 8     |            | argument 8     |
 *      | argument 7     |            | argument 7     |
 *      | return address | <- %rsp    | return address |
 *                                    | caller's %rbp  |
 *                                    | arguments 6..1 | <- %rsp, %rdi
 */
.macro push_call_frame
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
.endm

.macro pop_call_frame
        add     $56, %rsp
        .cfi_adjust_cfa_offset -56
.endm
