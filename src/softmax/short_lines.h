/* Lines that are so short that each goes in one lane. */
#ifndef ULNA_SOFTMAX_SHORT_LINES_H
#define ULNA_SOFTMAX_SHORT_LINES_H

#include "src/core/call.h"
#include "src/softmax/job.h"

/* Whether the context names the short kernel, and the lines fit it. */
bool ulna_softmax_forces_short_lines(const softmax_job *job, const ulna_call *call);

/* Makes the short kernel the call's and the job's, if it is forced, or if none is and it is faster
 * than the passes. The choice depends on neither the values nor the threads. */
void ulna_softmax_plan_short_lines(softmax_job *job, ulna_call *call);

void ulna_softmax_run_short_lines(const softmax_job *job, line_set x, line_set y, size_t count);

#endif
