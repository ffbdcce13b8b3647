/* capacitor.h: conversion between capacitance and charge in a compact model. */
#ifndef DN_EXPORT_COMPACT_CAPACITOR_H
#define DN_EXPORT_COMPACT_CAPACITOR_H

#include "export/compact/compact_model.h"

/* Records the charge of the scaled capacitance resistive_output[output], across which lies input 0,
 * and sets capacitance_definition. */
dn_status dn_record_capacitor_charge(dn_compact_model *compact, int output,
                                     dn_capacitance_definition requested, dn_value *charge,
                                     dn_error *err);

/* Finds the minimum of dq/dv (F) of `output` along the reference trajectory, and the value of
 * input 0 (V) there. The model must have a charge. */
dn_status dn_find_min_capacitance(const dn_compact_model *compact, int output, double *capacitance,
                                  double *voltage, dn_error *err);

#endif
