/* The page's files as C strings. Scripts stand in the order in which they need each other. */

.macro text name, files:vararg
    .globl \name
\name:
    .irp file, \files
    .incbin "\file"
    .endr
    .byte 0
.endm

    .section .rodata
    text gs_html_page, page.html
    text gs_html_style, page.css
    text gs_html_script, common.js, detail.js, tables.js, roofline.js, timeline.js, page.js

    .section .note.GNU-stack, "", %progbits
