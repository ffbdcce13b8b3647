/* pins.h: the mapping of a model's inputs and outputs to circuit ports. */
#ifndef DN_EXPORT_COMPACT_PINS_H
#define DN_EXPORT_COMPACT_PINS_H

#include "dynode/export.h"

enum { DN_GROUND_PIN = -1, DN_MAX_PINS = 2 * DN_MAX_SIGNALS + 3, DN_PIN_NAME_SIZE = 16 };

#define DN_ZERO_CELSIUS 273.15

/* A pair of nodes. Its voltage is V(plus) - V(minus), and its current flows from plus to minus. */
typedef struct {
    int plus, minus;
} dn_port;

/* What an output is to its port. Every quantity but the first determines the port's current. */
typedef enum {
    DN_PORT_VOLTAGE,
    DN_PORT_CURRENT,
    DN_PORT_CONDUCTANCE,
    DN_PORT_RESISTANCE,
    DN_PORT_CAPACITANCE,
    DN_PORT_CHARGE
} dn_port_quantity;

/* An input is the voltage of its port, except for the temperature input, which has no port. */
typedef struct {
    dn_terminals terminals;
    int count;
    char names[DN_MAX_PINS][DN_PIN_NAME_SIZE];
    dn_port inputs[DN_MAX_SIGNALS], outputs[DN_MAX_SIGNALS];
    dn_port_quantity quantities[DN_MAX_SIGNALS];
    double output_factors[DN_MAX_SIGNALS]; /* the area for an output per square metre, else 1 */
    /* Input indices. Input 0 is neither, so 0 means that there is none. */
    int drain_input, temperature_input;
    double temperature_offset; /* kelvins at a temperature input of 0 */
} dn_pins;

/* Uses options->terminals, override_terminals and area. */
dn_status dn_assign_pins(dn_pins *pins, const dn_model_info *info, const dn_export_options *options,
                         dn_error *err);

static inline bool dn_is_current_output(const dn_pins *pins, size_t output) {
    return pins->quantities[output] != DN_PORT_VOLTAGE;
}

static inline bool dn_is_charge_output(const dn_pins *pins, size_t output) {
    return pins->quantities[output] >= DN_PORT_CAPACITANCE;
}

static inline bool dn_is_temperature_input(const dn_pins *pins, size_t input) {
    return input > 0 && (int)input == pins->temperature_input;
}

/* Whether the device is a transistor whose model has no input for V(d,s). */
static inline bool dn_lacks_drain_input(const dn_pins *pins) {
    return pins->terminals == DN_TRANSISTOR && !pins->drain_input;
}

/* Returns "0" for DN_GROUND_PIN. */
static inline const char *dn_get_pin_name(const dn_pins *pins, int pin) {
    return pin == DN_GROUND_PIN ? "0" : pins->names[pin];
}

#endif
