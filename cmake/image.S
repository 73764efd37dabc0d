/* Kernels as cuModuleLoadData takes them, under the name GS_SYMBOL. */
    .section .rodata
    .balign 16
    .global GS_SYMBOL
    .hidden GS_SYMBOL
GS_SYMBOL:
    .incbin GS_IMAGE
    .section .note.GNU-stack, "", %progbits
