/* Colour, where a person is looking. */
#pragma once

#include <stdbool.h>

bool terminal_is_interactive(int fd);

typedef enum { STYLE_GOOD, STYLE_BAD, STYLE_WARNING, STYLE_DIM, STYLE_PLAIN } terminal_style;

/* The escape sequence; empty if stdout is no terminal or NO_COLOR is set. */
const char *terminal_colour(terminal_style style);
