/* __pipeline_memcpy_async. A copy lands as late as it may, so that a missing wait shows. */
#pragma once

/* Lands the running thread's remaining copies. */
void async_end_thread(void);
