/* CUPTI serves one client. This notices the program asking to be it, so that the report can say so.
 */
#pragma once

/* Covers the libraries that are linked with CUPTI and loaded by now. */
void cw_cuda_watch_for_rivals(void);
