// empty: does nothing, so that compiling it shows clang's start-up and link time.
#include "common.h"

KERNEL empty(void) {}
