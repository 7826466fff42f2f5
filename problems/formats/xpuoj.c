/* XPUOJ: a folder with testcase_config.py, and a folder of statement sections for each locale. */
#include <string.h>

#include "common/file.h"
#include "problems/formats/format.h"
#include "problems/formats/reading.h"

static bool recognises(const char *path)
{
    return format_has(path, "testcase_config.py");
}

/* The first fenced block of a section that gives the interface in one language. */
static void add_starter(problem *self, const char *language, const char *section)
{
    const char *fence = strstr(section, "```"), *start = fence ? strchr(fence, '\n') : NULL;
    const char *end = start ? strstr(start, "\n```") : NULL;
    if (!end || !text_among(language, "cuda triton tilelang"))
        return;
    AUTO_FREE char *code = text_format("%.*s", (int)(end - start), start + 1);
    if (text_equal(language, "cuda")) {
        AUTO_FREE char *defined = text_ends_with(code, ");\n")
                                      ? text_format("%.*s\n{\n}\n", (int)strlen(code) - 2, code)
                                      : text_copy(code);
        sources_add(&self->starters, "starter.cu", defined, strlen(defined));
    } else {
        AUTO_FREE char *name = text_format("starter_%s.py", language);
        sources_add(&self->starters, name, code, strlen(code));
    }
}

static bool add_section(problem *self, const char *path, errmsg *error)
{
    AUTO_FREE char *text = format_read(path, NULL, error);
    if (!text)
        return false;
    const char *body = text;
    AUTO_JSON cJSON *fields = format_take_front_matter(&body);
    const char *heading = json_get_text(fields, "sectionTitle");
    const char *language = json_get_text(fields, "lang");
    if (heading && language)
        buffer_printf(&self->statement, "\n## %s (%s)\n", heading, language);
    else if (heading)
        buffer_printf(&self->statement, "\n## %s\n", heading);
    buffer_printf(&self->statement, "\n%s\n", body);
    if (language)
        add_starter(self, language, body);
    return true;
}

static bool read_problem(problem *self, errmsg *error)
{
    CLEANUP(text_list_free) text_list titles = {0}, sections = {0};
    file_match(self->folder, "*/_title.txt", &titles);
    AUTO_FREE char *title = titles.count ? format_read(titles.items[0], NULL, error) : NULL;
    if (title)
        title[strcspn(title, "\n")] = '\0';
    const char *own = basename(self->folder);
    AUTO_FREE char *name = text_starts_with(own, "problem_")
                               ? text_format("xpuoj%s", strchr(own, '_'))
                               : text_copy(own);
    format_set_name(self, name, title);

    buffer_printf(&self->statement, "# %s\n", self->title);
    AUTO_FREE char *locale = titles.count ? format_parent_name(titles.items[0]) : NULL;
    AUTO_FREE char *pattern = text_format("%s/*.md", locale ? locale : "zh_CN");
    file_match(self->folder, pattern, &sections);
    for (size_t i = 0; i < sections.count; i++) {
        if (!add_section(self, sections.items[i], error))
            return false;
    }
    return format_add_file(&self->code, "testcase_config.py", self->folder, "testcase_config.py",
                           error);
}

const problem_format format_xpuoj = {"xpuoj", "run_kernel", false, recognises, read_problem};
