#include "problems/signature.h"

#include <string.h>

typedef enum { IN_C, IN_CUDA, AS_BYTES } spelling;

static void print_parameters(const problem *self, spelling types, buffer *text)
{
    buffer_printf(text, "void run_kernel(");
    for (int i = 0; i < self->argument_count; i++) {
        const problem_argument *argument = &self->arguments[i];
        const dtype_info *type = dtype_of(argument->type);
        bool is_tensor = argument->role != ROLE_SCALAR;
        const char *name = types == IN_CUDA && type->cuda_name ? type->cuda_name : type->c_name;
        if (types == AS_BYTES && is_tensor)
            name = "uint8_t";
        buffer_printf(text, "%s%s%s %s%s", i ? ", " : "",
                      argument->role == ROLE_INPUT && types != AS_BYTES ? "const " : "", name,
                      is_tensor ? "*" : "", argument->name);
    }
    buffer_printf(text, ")");
}

char *signature_in_c(const problem *self)
{
    buffer text = {0};
    print_parameters(self, IN_C, &text);
    buffer_printf(&text, ";");
    return text.data;
}

static void print_list(const char *label, const char *const *items, int count, buffer *text)
{
    buffer_printf(text, "%s(", label);
    for (int i = 0; i < count; i++)
        buffer_printf(text, "%s%s", i ? ", " : "", items[i]);
    buffer_printf(text, ")");
}

/* A comment line for each tensor. */
static void print_tensors(const problem *self, const char *comment, buffer *text)
{
    for (int i = 0; i < self->argument_count; i++) {
        const problem_argument *tensor = &self->arguments[i];
        if (tensor->role == ROLE_SCALAR)
            continue;
        buffer_printf(text, "%s %s: %s", comment, tensor->name, dtype_of(tensor->type)->name);
        print_list(" ", tensor->shape, tensor->rank, text);
        if (tensor->strides[0])
            print_list(" with strides ", tensor->strides, tensor->rank, text);
        buffer_printf(text, "%s\n",
                      tensor->role == ROLE_INPUT       ? ""
                      : tensor->draw != DRAW_BY_PLUGIN ? ", read and written"
                      : tensor->arrives_zeroed         ? ", an output that arrives zeroed"
                                                       : ", an output");
    }
}

static void print_once(buffer *text, const char *line)
{
    if (!strstr(buffer_text(text), line))
        buffer_printf(text, "%s", line);
}

static void write_c(const problem *self, buffer *text)
{
    buffer_printf(text, "#include <stdbool.h>\n#include <stdint.h>\n\n");
    for (int i = 0; i < self->argument_count; i++) {
        const dtype_info *type = dtype_of(self->arguments[i].type);
        AUTO_FREE char *line =
            self->arguments[i].type == DTYPE_FP16
                ? text_format("typedef _Float16 %s;\n", type->c_name)
                : text_format("typedef uint%zu_t %s; // its bits\n", 8 * type->size, type->c_name);
        if (type->cuda_name)
            print_once(text, line);
    }
    buffer_printf(text, "%s", text_ends_with(text->data, "\n\n") ? "" : "\n");
    print_tensors(self, "//", text);
    buffer_printf(text, "#ifdef __cplusplus\nextern \"C\"\n#endif\n");
    print_parameters(self, IN_C, text);
    buffer_printf(text, "\n{\n}\n");
}

static void write_cuda(const problem *self, buffer *text)
{
    buffer_printf(text, "#include <cstdint>\n");
    for (int i = 0; i < self->argument_count; i++) {
        const char *header = dtype_of(self->arguments[i].type)->cuda_header;
        AUTO_FREE char *line = text_format("#include <%s>\n", header ?: "cstdint");
        print_once(text, line);
    }
    buffer_printf(text, "\n__global__ void kernel()\n{\n}\n\n");
    print_tensors(self, "//", text);
    buffer_printf(text, "extern \"C\" ");
    print_parameters(self, IN_CUDA, text);
    buffer_printf(text, "\n{\n    kernel<<<1, 1>>>();\n}\n");
}

static void write_ascendc(const problem *self, buffer *text)
{
    buffer_printf(text,
                  "#include <kernel_operator.h>\n\n__global__ __vector__ void kernel()\n{\n}\n\n");
    print_tensors(self, "//", text);
    buffer_printf(text, "extern \"C\" ");
    print_parameters(self, AS_BYTES, text);
    buffer_printf(text, "\n{\n    kernel<<<1, 0, nullptr>>>();\n}\n");
}

static void write_python(const problem *self, const char *imports, buffer *text)
{
    const text_list *names = &self->python.arguments;
    buffer_printf(text, "%s\n\n\n", imports);
    print_list("def run_kernel", (const char *const *)names->items, (int)names->count, text);
    buffer_printf(text, ":\n");
    print_tensors(self, "    #", text);
    buffer_printf(text, "    pass\n");
}

void signature_add_starters(const problem *self, source_list *starters)
{
    static const struct {
        const char *file;
        void (*write)(const problem *self, buffer *text);
        const char *imports;
    } kinds[] = {
        {"starter.c", write_c, NULL},
        {"starter.cu", write_cuda, NULL},
        {"starter.asc", write_ascendc, NULL},
        {"starter_pytorch.py", NULL, "import torch"},
        {"starter_triton.py", NULL, "import triton\nimport triton.language as tl"},
        {"starter_tilelang.py", NULL, "import tilelang\nimport tilelang.language as T"},
    };
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        bool is_written = false;
        for (size_t i = 0; i < starters->count; i++)
            is_written |= text_equal(starters->files[i].name, kinds[kind].file);
        if (is_written)
            continue;
        CLEANUP(buffer_free) buffer text = {0};
        if (kinds[kind].write)
            kinds[kind].write(self, &text);
        else
            write_python(self, kinds[kind].imports, &text);
        sources_add(starters, kinds[kind].file, text.data, text.size);
    }
}
