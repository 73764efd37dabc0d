/*
 * The code that must be assembly: thunks, which tell a C hook how it was reached and leave every
 * argument in place, and dlsym and dlvsym, which must hand on their caller's return address.
 */
#include "shim/loader/hook_table.h"

#if defined(__x86_64__)

.macro enter_hook route, handler
    endbr64
    movq gs_route@gottpoff(%rip), %r11
    movl $\route, %fs:(%r11)
    jmp \handler
.endm

.macro look_up answer
    endbr64
    pushq %rdx
    .cfi_adjust_cfa_offset 8
    pushq %rsi
    .cfi_adjust_cfa_offset 8
    pushq %rdi
    .cfi_adjust_cfa_offset 8
    movq %rsp, %rdi
    movq 24(%rsp), %rsi
    call \answer
    movq %rdx, %r11
    popq %rdi
    .cfi_adjust_cfa_offset -8
    popq %rsi
    .cfi_adjust_cfa_offset -8
    popq %rdx
    .cfi_adjust_cfa_offset -8
    testq %r11, %r11
    jz 1f
    jmp *%r11
1:  ret
.endm

#elif defined(__aarch64__)

.macro enter_hook route, handler
    hint 34 /* bti c */
    mrs x16, tpidr_el0
    adrp x17, :gottprel:gs_route
    ldr x17, [x17, :gottprel_lo12:gs_route]
    mov w15, \route
    str w15, [x16, x17]
    b \handler
.endm

.macro look_up answer
    hint 34
    stp x29, x30, [sp, -48]!
    .cfi_adjust_cfa_offset 48
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    stp x0, x1, [sp, 16]
    str x2, [sp, 32]
    add x0, sp, 16
    mov x1, x30
    bl \answer
    mov x16, x1
    cbz x16, 1f
    ldp x0, x1, [sp, 16]
    ldr x2, [sp, 32]
1:  ldp x29, x30, [sp], 48
    .cfi_adjust_cfa_offset -48
    .cfi_restore x29
    .cfi_restore x30
    cbz x16, 2f
    br x16
2:  ret
.endm

#else
#error "gemmscope runs on x86-64 and aarch64"
#endif

/*
 * No export is a symbol's default version. The linker binds to such a symbol and dlsym does not see
 * it, so a lookup that would fail without us still fails. A reference with no version binds to the
 * first version that a library declares.
 */
.macro thunk name, handler, version
    .balign GS_THUNK_SIZE
    .ifnb \version
    .globl gs_thunk_\name\()_\@
    .type gs_thunk_\name\()_\@, %function
    .symver gs_thunk_\name\()_\@, \name@\version
gs_thunk_\name\()_\@:
    .endif
    enter_hook .Lroute, \handler
    .set .Lroute, .Lroute + 1
.endm

.macro hook name, handler, first, second, third
    thunk \name, \handler, GEMMSCOPE_UNVERSIONED
    thunk \name, \handler, \first
    thunk \name, \handler, \second
    thunk \name, \handler, \third
    .rept GS_ROUTES - GS_ROUTE_FIRST_LOOKUP
    thunk \name, \handler
    .endr
.endm

.macro lookup name
    .globl \name
    .type \name, %function
    .balign 16
\name:
    .cfi_startproc
    look_up gs_answer_\name
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    .globl gs_thunks
    .hidden gs_thunks
    .balign GS_THUNK_SIZE
    .set .Lroute, 0
gs_thunks:
    .cfi_startproc
#define GS_VERSIONS_driver
#define GS_HOOK(name, library, handler) hook name, gs_hook_##handler, GS_VERSIONS_##library;
    GS_HOOKS
    .cfi_endproc

    lookup dlsym
    lookup dlvsym

    .section .note.GNU-stack, "", %progbits
