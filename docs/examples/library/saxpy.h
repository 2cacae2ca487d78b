/* The OpenCL work that the library's examples measure: y = 2x + y over SAXPY_ITEMS floats. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#define SAXPY_ITEMS 16384

/* Runs it on the first GPU and waits. The first call sets OpenCL up; a failure ends the program. */
void run_saxpy(void);

#ifdef __cplusplus
}
#endif
