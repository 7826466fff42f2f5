#include "cli/cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

int cli_fail(int status, const char *format, ...)
{
    errmsg message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    AUTO_FREE char *printable = text_printable(message.text, strlen(message.text));
    fprintf(stderr, "kjudge: %s\n", printable);
    return status;
}

void cli_print_json(const cJSON *value)
{
    AUTO_FREE char *text = json_print(value);
    puts(text);
    fflush(stdout);
}

int cli_flush(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail(EXIT_JUDGE_FAILED, "cannot write to stdout");
    return status;
}
