#include "judged/build/prototype.h"

#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "problems/signature.h"

#define ENTRY "run_kernel"
#define SPACE " \t\r\n"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum { MAX_PARAMETER_BYTES = 8192 };

typedef enum { MATCHES, DIFFERS, GETS_GARBAGE } difference;

static char *without_comments(const char *source)
{
    char *code = text_copy(source);
    for (char *at = code; (at = strchr(at, '/'));) {
        char *end = at[1] == '/' ? strchrnul(at, '\n') : at[1] == '*' ? strstr(at + 2, "*/") : at;
        if (!end)
            break;
        end += at[1] == '*' ? 2 : end == at;
        at = (char *)memset(at, ' ', (size_t)(end - at)) + (end - at);
    }
    return code;
}

/* What stands in the brackets of the entry's only definition, or NULL. */
static char *find_parameters(const source_list *sources)
{
    AUTO_FREE char *found = NULL;
    for (size_t i = 0; i < sources->count; i++) {
        AUTO_FREE char *code = without_comments(sources->files[i].bytes);
        for (const char *at = code; (at = strstr(at, ENTRY));) {
            bool is_whole = at == code || !strchr(LETTERS, at[-1]);
            at += strlen(ENTRY) + strspn(at + strlen(ENTRY), SPACE);
            if (!is_whole || *at != '(')
                continue;
            size_t length = strcspn(++at, "()#<");
            if (at[length] != ')' || at[length + 1 + strspn(at + length + 1, SPACE)] != '{')
                continue;
            if (found || length > MAX_PARAMETER_BYTES)
                return NULL;
            found = text_format("%.*s", (int)length, at);
        }
    }
    return TAKE(found);
}

typedef struct {
    text_list words; /* the last is its name */
    bool is_pointer;
} parameter;

static void parameter_free(parameter *self)
{
    text_list_free(&self->words);
}

static parameter read_parameter(const char *text)
{
    parameter found = {.is_pointer = strpbrk(text, "*[&") != NULL};
    for (const char *at = text; (at = strpbrk(at, LETTERS "[")) && *at != '[';
         at += strspn(at, LETTERS))
        text_list_add(&found.words, "%.*s", (int)strspn(at, LETTERS), at);
    return found;
}

static bool has_type(const parameter *self, const char *types)
{
    for (size_t i = 0; i + 1 < self->words.count; i++) {
        if (text_among(self->words.items[i], types))
            return true;
    }
    return false;
}

static bool is_real(const problem_argument *argument)
{
    return argument->role == ROLE_SCALAR && dtype_of(argument->type)->is_float;
}

static bool names_another(const problem *target, const problem_argument *given, const char *name)
{
    for (int i = 0; i < target->argument_count; i++) {
        if (&target->arguments[i] != given && text_equal(target->arguments[i].name, name))
            return true;
    }
    return false;
}

static difference compare(const problem *target, const parameter *own,
                          const problem_argument *given)
{
    const dtype_info *type = dtype_of(given->type);
    bool is_tensor = given->role != ROLE_SCALAR;
    if (own->is_pointer && !is_tensor)
        return GETS_GARBAGE;
    bool is_wrong_float = has_type(own, "double") ? type->size != sizeof(double)
                          : has_type(own, "float")
                              ? type->size != sizeof(float)
                              : has_type(own, "half __half _Float16") && given->type != DTYPE_FP16;
    const char *name = own->words.items[own->words.count - 1];
    return own->is_pointer != is_tensor || is_wrong_float || names_another(target, given, name)
               ? DIFFERS
               : MATCHES;
}

/* Reals are passed in registers of their own, so they are counted apart from the rest. */
static difference find_difference(const problem *target, char *parameters, errmsg *what)
{
    difference worst = MATCHES;
    int next[2] = {0};
    for (char *rest = parameters, *text; worst != GETS_GARBAGE && (text = strsep(&rest, ","));) {
        CLEANUP(parameter_free) parameter own = read_parameter(text);
        bool wants_real = !own.is_pointer && has_type(&own, "float double");
        if (!own.is_pointer && !wants_real &&
            !has_type(&own, "int long unsigned size_t int32_t uint32_t int64_t uint64_t"))
            break;
        int *at = &next[wants_real];
        while (*at < target->argument_count && is_real(&target->arguments[*at]) != wants_real)
            ++*at;
        const problem_argument *given =
            *at < target->argument_count ? &target->arguments[(*at)++] : NULL;
        difference found = !own.words.count ? MATCHES
                           : given          ? compare(target, &own, given)
                                            : DIFFERS;
        if (found <= worst)
            continue;
        worst = found;
        errmsg_set(what, "its parameter %.60s is given %s%s", own.words.items[own.words.count - 1],
                   !given                       ? "nothing"
                   : given->role == ROLE_SCALAR ? "the scalar "
                                                : "the tensor ",
                   given ? given->name : "");
        if (given)
            errmsg_set(what, "%s (%s)", what->text, dtype_of(given->type)->name);
    }
    return worst;
}

void prototype_explain(const problem *target, const source_list *sources, errmsg *failure)
{
    AUTO_FREE char *parameters = target->argument_count ? find_parameters(sources) : NULL;
    errmsg what;
    difference found = parameters ? find_difference(target, parameters, &what) : MATCHES;
    if (found == MATCHES)
        return;
    AUTO_FREE char *signature = signature_in_c(target);
    errmsg_set(failure,
               "%.600s%s" ENTRY " does not match the problem's prototype: %s. Declare it as %s",
               found == DIFFERS ? failure->text : "", found == DIFFERS ? ". Also, " : "", what.text,
               signature);
}
