/* reader.h: reading a model's memory from its state, without disturbing it. */
#ifndef DN_ANALYSIS_SUMMARY_READER_H
#define DN_ANALYSIS_SUMMARY_READER_H

#include "analysis/probe.h"
#include "autodiff/executor.h"

/* Output 0, or its conduction part, at three levels of input 0; and the charge at rest. */
typedef enum {
    DN_READ_SMALL_SIGNAL,
    DN_READ_MINIMUM,
    DN_READ_MAXIMUM,
    DN_READ_CHARGE, /* as the current that would move it in a quarter of the typical period */
    DN_READ_COUNT
} dn_read_type;

typedef struct {
    const dn_model *model;
    dn_executor executor;
    dn_value results[2];                          /* the output or conduction, and the charge */
    double inputs[DN_READ_COUNT][DN_MAX_SIGNALS]; /* scaled */
    double *next_reads;
    dn_arena arena;
} dn_memory_reader;

/* Free reader->arena afterwards, even on failure. */
dn_status dn_memory_reader_init(dn_memory_reader *reader, const dn_model *model, dn_error *err);

/* Simulates `stimulus` from the default state into `response`, and points *reads at
 * [sample of each trace in turn][DN_READ_COUNT] in the reader's arena. A model with delays has no
 * instantaneous read, so each of its reads is its output. */
dn_status dn_simulate_with_reads(dn_memory_reader *reader, const dn_traces *stimulus,
                                 dn_traces *response, const double **reads, dn_error *err);

#endif
