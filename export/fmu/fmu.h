/* fmu.h: a model as a Functional Mock-up Unit, for model exchange and co-simulation. */
#ifndef DN_EXPORT_FMU_FMU_H
#define DN_EXPORT_FMU_FMU_H

#include "export/context.h"

dn_status dn_export_fmu(dn_export_context *context, dn_error *err);
/* A Python script for FMPy. */
dn_file_writer dn_write_fmu_testbench;

#endif
