#include "judged/language.h"

#include <ctype.h>
#include <string.h>

#include "common/file.h"

/* Where a submission mixes languages, the later row builds it. */
static const language languages[] = {
    {"c", ".c", "/usr/bin/gcc", "c", "starter.c",
     "#include <stdint.h>\nvoid run_kernel(_Float16 *x) { *x = 1; }"},
    {"cpp", ".cpp .cc .cxx", "/usr/bin/g++", "c++", "starter.cpp starter.c",
     "#include <cstdint>\nextern \"C\" void run_kernel(_Float16 *x) { *x = 1; }"},
};

static const char build_flags[] =
    "-O3 -march=native -fopenmp -fPIC -shared -pipe -I. -fmax-errors=20"
    /* As in a program: the kernel's own functions can be inlined, and are never replaced by the
     * C library's of the same name. */
    " -fno-semantic-interposition -Wl,-Bsymbolic"
    /* Every symbol must come from the sources or the language's own libraries, so not a BLAS. */
    " -Wl,-z,defs";

const language *language_at(size_t index)
{
    return index < COUNT_OF(languages) ? &languages[index] : NULL;
}

static char *list_languages(void)
{
    buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        buffer_printf(&known, "%s%s (%s)", i ? ", " : "", languages[i].name,
                      languages[i].extensions);
    return known.data;
}

const language *language_find(const char *name, errmsg *error)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        if (text_equal(languages[i].name, name))
            return &languages[i];
    }
    AUTO_FREE char *known = list_languages();
    errmsg_set(error, "unknown language '%.64s'; this judge runs %s", name, known);
    return NULL;
}

static bool has_extension(const char *name, const char *extensions)
{
    const char *dot = strrchr(name, '.');
    AUTO_FREE char *extension = text_copy(dot ? dot : "");
    for (char *c = extension; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text_among(extension, extensions);
}

const language *language_of_file(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        if (has_extension(name, languages[i].extensions))
            return &languages[i];
    }
    return NULL;
}

bool language_is_header(const char *name)
{
    return has_extension(name, ".h .hh .hpp .hxx .inc .inl");
}

const language *language_detect_file(const char *name, errmsg *error)
{
    const language *found = language_of_file(name);
    if (!found) {
        AUTO_FREE char *known = list_languages();
        errmsg_set(error, "%s is in no language that this judge runs: %s", name, known);
    }
    return found;
}

const language *language_detect(const source_list *sources, errmsg *error)
{
    const language *found = NULL;
    for (size_t i = 0; i < sources->count; i++) {
        const language *own = language_of_file(sources->files[i].name);
        if (own && (!found || own > found))
            found = own;
    }
    return found ? found : language_detect_file(sources->files[0].name, error);
}

/* Whether a line of some source is #include "NAME", or "…/NAME", for the last part of this name. */
static bool is_included(const source_list *sources, const char *name)
{
    const char *wanted = basename(name);
    size_t length = strlen(wanted);
    for (size_t i = 0; i < sources->count; i++) {
        const char *line = text_without_bom(sources->files[i].bytes);
        for (; *line; line += strcspn(line, "\r\n"), line += strspn(line, "\r\n")) {
            const char *at = line + strspn(line, " \t");
            if (*at != '#' || !text_starts_with(at += 1 + strspn(at + 1, " \t"), "include"))
                continue;
            at += strlen("include");
            at += strspn(at, " \t");
            size_t quoted = *at == '"' ? strcspn(at + 1, "\"\r\n") : 0;
            if (quoted >= length && strchr("\"/", at[quoted - length]) &&
                memcmp(at + 1 + quoted - length, wanted, length) == 0)
                return true;
        }
    }
    return false;
}

void language_build_command(const language *self, const source_list *sources, const char *output,
                            text_list *command)
{
    errmsg unnamed;
    const language *detected = language_detect(sources, &unnamed);
    text_list_add(command, "%s", self->compiler);
    text_list_add_words(command, build_flags);
    for (size_t i = 0; i < sources->count; i++) {
        const char *name = sources->files[i].name;
        const language *own = language_of_file(name);
        bool is_part = detected ? !own : language_is_header(name);
        if (sources->count > 1 && (is_part || is_included(sources, name)))
            continue;
        /* A language that was asked for overrules the files' names. */
        text_list_add(command, "-x%s", (own && detected == self ? own : self)->dialect);
        text_list_add(command, "%s", name);
    }
    text_list_add(command, "-o%s", output);
    text_list_add_words(command, "-Wl,--as-needed -latomic -lm");
}

char *language_starter(const language *self, const problem *target)
{
    CLEANUP(text_list_free) text_list names = {0};
    text_list_add_words(&names, self->starters);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = text_format("%s/starters/%s", target->folder, names.items[i]);
        if (file_exists(path))
            return TAKE(path);
    }
    return NULL;
}
