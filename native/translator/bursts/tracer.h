/* Follows a process and all that it starts, with ptrace, and passes their signals on. */
#ifndef RS_BURSTS_TRACER_H
#define RS_BURSTS_TRACER_H

/* Returns what could not be done, with errno set; or NULL. */
const char *rs_tracer_attach(int pid);

/* Until that process ends. Those that outlive it are let go. */
void rs_tracer_run(int pid);

#endif
