/* The checking kernels, as cuModuleLoadData takes them. */
    .section .rodata
    .balign 16
    .global gs_kernel_image
    .hidden gs_kernel_image
gs_kernel_image:
    .incbin GS_IMAGE
    .section .note.GNU-stack, "", %progbits
