#ifndef ULNA_YOLO_H
#define ULNA_YOLO_H

#include "context.h"

#endif
