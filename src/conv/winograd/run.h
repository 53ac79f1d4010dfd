/* Cuts a problem into units, and takes each from its inputs to y. */
#ifndef ULNA_CONV_WINOGRAD_RUN_H
#define ULNA_CONV_WINOGRAD_RUN_H

#include "src/conv/method/method.h"

void ulna_winograd_run_problem(ulna_call *call, const ulna_conv_problem *problem);

#endif
