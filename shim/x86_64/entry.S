/* Where every hooked call enters the shim, whatever its signature. */
#include "api/spellings.h"
#include "x86_64/limits.h"

        .text

/* A stub passes its number in %r11d, which no call uses for an argument. */
.macro stub number
        .balign THUNK_BYTES
        endbr64
        mov     $\number, %r11d
        jmp     hook_entry
.endm

/* The exported symbols, unversioned so that they match every runtime. They are numbered after
 * the thunks. */
.macro export name
        .balign THUNK_BYTES
        .globl  \name
        .type   \name, @function
\name:
        stub    .Lnext
        .size   \name, . - \name
        .set    .Lnext, .Lnext + 1
.endm

        .cfi_startproc
        .balign THUNK_BYTES
        .globl  hook_thunks
        .hidden hook_thunks
hook_thunks:
        .set    .Lnext, 0
.rept THUNK_COUNT
        stub    .Lnext
        .set    .Lnext, .Lnext + 1
.endr

#define EXPORT(api, symbol) export symbol;
#define API(name, spellings, ...) spellings(EXPORT, name)
#include "api/table.def"
        .cfi_endproc

/* Completes the caller's stack to a struct call_frame and passes that to dispatch():
 *
 *      on entry                      at the call
 *      | argument 8     |            | argument 8     |
 *      | argument 7     |            | argument 7     |
 *      | return address | <- %rsp    | return address |
 *                                    | caller's %rbp  |
 *                                    | arguments 6..1 | <- %rsp, %rdi
 */
        .balign 16
        .type   hook_entry, @function
hook_entry:
        .cfi_startproc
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
        mov     %r11d, %esi
        call    dispatch
        .globl  hook_return
        .hidden hook_return
hook_return:
        add     $56, %rsp
        .cfi_adjust_cfa_offset -56
        ret
        .cfi_endproc
        .size   hook_entry, . - hook_entry

        .section .note.GNU-stack, "", @progbits
