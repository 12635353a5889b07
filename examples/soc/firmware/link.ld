INCLUDE regions.ld
ENTRY(_start)

SECTIONS {
    .text : { KEEP(*(.text.start)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) . = ALIGN(4); } > rom
    .data : { _data = .; *(.data .data.* .sdata .sdata.*) . = ALIGN(4); _data_end = .; } > sram AT > rom
    .bss (NOLOAD) : { *(.bss .bss.* .sbss .sbss.*) . = ALIGN(4); _bss_end = .; } > sram
    /DISCARD/ : { *(.eh_frame) }
}

_data_in_rom = LOADADDR(.data);
_stack_top = ORIGIN(sram) + LENGTH(sram);
ASSERT(_stack_top - _bss_end >= 3072, "The variables leave less than 3 KB of RAM for the stack.")
