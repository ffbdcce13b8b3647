/* c_commands.h: the shell commands that build and run a C testbench named bench.c. */
#ifndef DN_EXPORT_VERIFY_C_COMMANDS_H
#define DN_EXPORT_VERIFY_C_COMMANDS_H

#define DN_HOST_COMMAND "${CC:-cc} -O1 bench.c -o bench -lm && ./bench"

#define DN_CORTEX_M4_COMPILER                                                                      \
    "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os "

/* Also needs cortex_m4_startup.inc as startup.c. */
#define DN_CORTEX_M4_COMMAND                                                                       \
    DN_CORTEX_M4_COMPILER                                                                          \
    "--specs=rdimon.specs -Wl,--section-start=.vectors=0 startup.c bench.c -o bench.elf -lm && "   \
    "qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none "            \
    "-semihosting-config enable=on,target=native -kernel bench.elf"

#endif
