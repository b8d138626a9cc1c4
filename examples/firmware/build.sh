#!/bin/sh
# Builds the demo firmware. Needs arm-none-eabi-gcc.
# usage: examples/firmware/build.sh [OUT.elf]      (default: testdata/demo.elf)
set -eu
out=$(realpath "${1:-$(dirname "$0")/../../testdata/demo.elf}")
cd "$(dirname "$0")"
arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 \
    -O2 -g -Wall -Wextra -Werror -ffreestanding -nostdlib -ffile-prefix-map="$PWD"=firmware \
    -ffile-prefix-map="$(arm-none-eabi-gcc -print-file-name=include)"=include \
    -T link.ld -Wl,--nmagic,--no-warn-rwx-segments main.c -o "$out"
chmod a-x "$out"
