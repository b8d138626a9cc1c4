#!/bin/sh
# Builds a demo firmware. Needs arm-none-eabi-gcc.
# usage: examples/firmware/build.sh [OUT.elf]            main.c  (default: testdata/demo.elf)
#        examples/firmware/build.sh --tasks [OUT.elf]    tasks.c (default: testdata/tasks.elf)
#        examples/firmware/build.sh --hunts [OUT.elf]    hunts.c (default: testdata/hunts.elf)
set -eu
name=demo
source=main.c
hooks=
if [ "${1:-}" = --tasks ]; then
    name=tasks
    source=tasks.c
    hooks=-finstrument-functions
    shift
elif [ "${1:-}" = --hunts ]; then
    name=hunts
    source=hunts.c
    shift
fi
out=$(realpath "${1:-$(dirname "$0")/../../testdata/$name.elf}")
cd "$(dirname "$0")"
arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 \
    -O2 -g -Wall -Wextra -Werror -ffreestanding -nostdlib -ffile-prefix-map="$PWD"=firmware \
    -ffile-prefix-map="$(arm-none-eabi-gcc -print-file-name=include)"=include \
    -T link.ld -Wl,--nmagic,--no-warn-rwx-segments $hooks "$source" -o "$out"
chmod a-x "$out"
if [ "$name" = hunts ]; then
    # The threads' names and priorities never change, so the first values serve as a dump.
    arm-none-eabi-objcopy -O binary -j .ramfunc -j .data "$out" "${out%.elf}.ram"
    chmod a-x "${out%.elf}.ram"
fi
