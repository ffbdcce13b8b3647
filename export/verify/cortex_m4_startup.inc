/* Start-up code for an emulated Cortex-M4: the vector table, and a reset handler that enables the
 * FPU. */
void _start(void);

static void reset(void) {
    *(volatile unsigned *)0xE000ED88 |= 0xFU << 20;
    __asm__ volatile("dsb\n\tisb");
    _start();
}

__attribute__((section(".vectors"), used)) static const struct {
    unsigned stack;
    void (*reset)(void);
} vectors = {0x20400000, reset};
