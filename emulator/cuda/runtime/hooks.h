/* What the emulator needs of its runner. */
#pragma once

typedef struct {
    void (*fault)(const char *message);       /* the submission's mistake; does not return */
    void (*unsupported)(const char *message); /* the emulator's gap; does not return */
    const char *program, *library; /* the runner's file, and the submission's as it is loaded */
} emu_hooks;
