MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K
    RAM (rwx)  : ORIGIN = 0x20000000, LENGTH = 16K
}

ENTRY(Reset_Handler)

SECTIONS
{
    .vectors : { KEEP(*(.vectors)) } > FLASH
    .text : { *(.text*) } > FLASH
    .rodata : { *(.rodata*) . = ALIGN(4); } > FLASH
    /* gprof credits nothing to the highest code symbol, so a marker comes last. */
    .ramfunc : { _data_start = .; *(.ramfunc) . = ALIGN(4); _ramfunc_end = .; LONG(0) } > RAM AT > FLASH
    .data : { *(.data*) . = ALIGN(4); _data_end = .; } > RAM AT > FLASH
    .bss : { *(.bss*) . = ALIGN(4); _bss_end = .; } > RAM
    _data_load = LOADADDR(.ramfunc);
    _stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
