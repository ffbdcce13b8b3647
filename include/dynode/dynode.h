/* dynode.h: the whole public API. */
#ifndef DYNODE_DYNODE_H
#define DYNODE_DYNODE_H

#include "dynode/batch_fit.h"
#include "dynode/calibrate.h"
#include "dynode/callbacks.h"
#include "dynode/characterize.h"
#include "dynode/compare.h"
#include "dynode/error.h"
#include "dynode/evaluate.h"
#include "dynode/export.h"
#include "dynode/fit.h"
#include "dynode/hopfield.h"
#include "dynode/model.h"
#include "dynode/network.h"
#include "dynode/physics.h"
#include "dynode/quantity.h"
#include "dynode/report.h"
#include "dynode/report_circuits.h"
#include "dynode/report_training.h"
#include "dynode/reservoir.h"
#include "dynode/run.h"
#include "dynode/solve.h"
#include "dynode/trace.h"
#include "dynode/trace_io.h"
#include "dynode/trust.h"
#include "dynode/wave.h"

#endif
