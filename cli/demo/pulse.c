/* pulse.c: the exported model's response to a smooth voltage pulse. */
#include "device.h"

#include <stdio.h>

int main(void) {
    device_state state;
    device_real voltage = 0, current;
    device_init(&state, &voltage, &current);
    puts("time (s)  voltage (V)  current (uA)");
    for (int step = 1; step <= 80; step++) {
        voltage = step < 50 ? (device_real)(2 * sin(3.14159265 * step / 50)) : 0;
        device_step(&state, &voltage, 0.1F, &current);
        if (step % 5 == 0)
            printf("%8.1f  %11.2f  %12.2f  %*s\n", 0.1 * step, voltage, 1e6 * current,
                   1 + (int)(4e5 * current), "*");
    }
    return 0;
}
