/* Runs a method on operands whose channels are not adjacent, as in NCHW. A tile of outputs at a
 * time is a problem of its own, on channels-last copies in the workspace. */
#ifndef ULNA_CONV_STAGING_H
#define ULNA_CONV_STAGING_H

#include "src/conv/method/method.h"

/* Reserves the workspace, answers a dry run, and otherwise computes. `staged` has ULNA_CONV_X and
 * so on, for the operands to copy. It may reshape the problem. */
ulna_status ulna_conv_run_staged(ulna_call *call, const ulna_conv_method *method,
                                 ulna_conv_problem *problem, unsigned staged);

#endif
