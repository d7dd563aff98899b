/* Unwinders and debuggers know a signal's frame by these very bytes and this name, where there is no
 * unwind table. They look that up for the byte before. */
#include <sys/syscall.h>

        .text
        nop
        .globl  arch_signal_return
        .hidden arch_signal_return
        .type   __restore_rt, @function
arch_signal_return:
__restore_rt:
        movq    $SYS_rt_sigreturn, %rax
        syscall
        .size   __restore_rt, . - __restore_rt

        .section .note.GNU-stack, "", @progbits
