/* From reset to main: a stack, the variables that have initial values, and zeros for the rest. */
    .section .text.start, "ax"
    .global _start
_start:
    la sp, _stack_top
    la a0, _data
    la a1, _data_in_rom
    la a2, _data_end
    sub a2, a2, a0
    call memcpy
    la a0, _data_end
    li a1, 0
    la a2, _bss_end
    sub a2, a2, a0
    call memset
    tail main
