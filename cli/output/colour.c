#include "cli/output/colour.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/text.h"

bool terminal_is_interactive(int fd)
{
    return isatty(fd) && !text_equal(getenv("TERM"), "dumb");
}

const char *terminal_colour(terminal_style style)
{
    static const char *const codes[] = {[STYLE_GOOD] = "\033[1;32m",
                                        [STYLE_BAD] = "\033[1;31m",
                                        [STYLE_WARNING] = "\033[1;33m",
                                        [STYLE_DIM] = "\033[2m",
                                        [STYLE_PLAIN] = "\033[0m"};
    const char *no_colour = getenv("NO_COLOR");
    return terminal_is_interactive(STDOUT_FILENO) && !(no_colour && *no_colour) ? codes[style] : "";
}
