#include "emulator/cuda/runtime/ptx/parse.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "emulator/cuda/runtime/ptx/opcodes.h"
#include "emulator/cuda/runtime/report.h"

enum { MAX_DEPTH = 16, MAX_LABELS = 32, WORD_BYTES = sizeof((ptx_instruction *)0)->name };

typedef struct {
    char text[WORD_BYTES];
} word;

typedef struct {
    word name;
    ptx_term term;
} symbol;

typedef struct {
    const char *at;
    size_t operand_count;
    ptx_program program;
    ptx_instruction current;
    symbol registers[PTX_MAX_REGISTERS], labels[MAX_LABELS], branches[MAX_LABELS];
    size_t register_count, label_count, branch_count;
    size_t scopes[MAX_DEPTH], depth; /* register_count at each open brace */
} parser;

static void require(const parser *self, bool is_understood)
{
    if (!is_understood)
        ptx_unsupported(&self->current);
}

static char peek(parser *self)
{
    for (;;) {
        self->at += strspn(self->at, " \t\r\n");
        if (strncmp(self->at, "//", 2) == 0)
            self->at = strchrnul(self->at, '\n');
        else if (strncmp(self->at, "/*", 2) == 0 && strstr(self->at + 2, "*/"))
            self->at = strstr(self->at + 2, "*/") + 2;
        else
            return *self->at;
    }
}

static bool accept(parser *self, char sign)
{
    bool is_next = peek(self) == sign;
    self->at += is_next;
    return is_next;
}

/* A % may only begin one, since `wait_group%0` is two. */
static word read_word(parser *self)
{
    peek(self);
    const char *end = self->at + strspn(self->at, "%");
    const char *start = end - self->at > 1 ? end - 1 : self->at;
    while (isalnum((unsigned char)*end) || (*end && strchr("_$.", *end)) ||
           (end[0] == ':' && end[1] == ':'))
        end += *end == ':' ? 2 : 1;
    require(self, end > start && end - start < WORD_BYTES);
    word found = {""};
    memcpy(found.text, start, (size_t)(end - start));
    self->at = end;
    return found;
}

static const symbol *find_symbol(const symbol *list, size_t count, const word *name)
{
    while (count--) {
        if (strcmp(list[count].name.text, name->text) == 0)
            return &list[count];
    }
    return NULL;
}

/* ---- Opcodes ---- */

static bool is_among(const char *name, const char *patterns)
{
    word pattern;
    for (int used; sscanf(patterns, "%100s%n", pattern.text, &used) == 1; patterns += used) {
        if (fnmatch(pattern.text, name, 0) == 0)
            return true;
    }
    return false;
}

#define MODIFIER_NAME(name) #name,

static void note_modifier(ptx_instruction *instruction, const char *name)
{
    static const char *const names[] = {PTX_MODIFIERS(MODIFIER_NAME)};
    if (strncmp(name, "shared::", strlen("shared::")) == 0)
        name = "shared";
    else if (strcmp(name, "L2::cache_hint") == 0)
        name = "cache_hint";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        instruction->has[i] |= strcmp(name, names[i]) == 0;
    if (fnmatch("m[0-9]*n[0-9]*k[0-9]*", name, 0) == 0) {
        instruction->m = (int)strtol(name + 1, NULL, 10);
        instruction->n = (int)strtol(strchr(name, 'n') + 1, NULL, 10);
        instruction->k = (int)strtol(strchr(name, 'k') + 1, NULL, 10);
    }
}

static bool try_opcode(ptx_instruction *instruction, const ptx_opcode *opcode,
                       const ptx_opcode *table)
{
    size_t length = strlen(opcode->name);
    if (strncmp(instruction->name, opcode->name, length) != 0 ||
        (instruction->name[length] && instruction->name[length] != '.'))
        return false;
    ptx_instruction tried = *instruction;
    word suffix;
    snprintf(suffix.text, sizeof suffix.text, "%s", instruction->name + length);
    int types = 0;
    for (char *rest, *part = strtok_r(suffix.text, ".", &rest); part;
         part = strtok_r(NULL, ".", &rest)) {
        if (ptx_type_find(part) && types < opcode->types)
            tried.types[types++] = ptx_type_find(part);
        else if (is_among(part, opcode->modifiers))
            note_modifier(&tried, part);
        else
            return false;
    }
    bool is_float = types && tried.types[0]->kind == TYPE_FLOAT;
    if (types != opcode->types || table == (is_float ? ptx_integer_opcodes : ptx_float_opcodes))
        return false;
    tried.opcode = opcode;
    *instruction = tried;
    return true;
}

static bool find_opcode(ptx_instruction *instruction)
{
    static const ptx_opcode *const tables[] = {ptx_float_opcodes,  ptx_integer_opcodes,
                                               ptx_move_opcodes,   ptx_memory_opcodes,
                                               ptx_matrix_opcodes, ptx_thread_opcodes};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const ptx_opcode *row = tables[i]; row->name; row++) {
            if (try_opcode(instruction, row, tables[i]))
                return true;
        }
    }
    return false;
}

/* ---- Operands ---- */

/* A floating-point literal takes the width of the instruction's last type. */
static uint64_t encode_literal(const parser *self, double value)
{
    int types = self->current.opcode->types;
    bool is_wide = types && self->current.types[types - 1]->bits == 64;
    return ptx_encode(ptx_type_find(is_wide ? "f64" : "f32"), value, KJEMU_RN);
}

static uint64_t read_number(parser *self, bool is_negative)
{
    const char *start = self->at;
    char *end;
    int form = start[0] == '0' ? tolower(start[1]) : 0;
    uint64_t bits = strtoull(start, &end, 0);
    if (form == 'f' || form == 'd') {
        bits = strtoull(start + 2, &end, 16);
        double value = ptx_decode(ptx_type_find(form == 'f' ? "f32" : "f64"), bits, 0);
        bits = encode_literal(self, is_negative ? -value : value);
    } else if (*end == '.' || tolower(*end) == 'e') {
        bits = encode_literal(self, strtod(start, &end) * (is_negative ? -1 : 1));
    } else {
        bits = form == 'b' ? strtoull(start + 2, &end, 2) : bits;
        bits = is_negative ? -bits : bits;
        end += *end == 'U';
    }
    self->at = end;
    return bits;
}

static ptx_term read_term(parser *self)
{
    bool is_negated = accept(self, '!'), is_negative = accept(self, '-');
    if (isdigit((unsigned char)peek(self)))
        return (ptx_term){.value = read_number(self, is_negative)};
    require(self, !is_negative);
    word name = read_word(self);
    if (strcmp(name.text, "_") == 0)
        return (ptx_term){0};
    if (name.text[0] == '%' && isdigit((unsigned char)name.text[1])) {
        char *end;
        uint64_t number = strtoull(name.text + 1, &end, 10);
        require(self, !*end && number < self->operand_count && !is_negated);
        return (ptx_term){.kind = TERM_REGISTER, .value = number};
    }
    const symbol *declared = find_symbol(self->registers, self->register_count, &name);
    if (declared)
        return (ptx_term){TERM_REGISTER, declared->term.is_predicate, is_negated,
                          declared->term.value};
    int special = ptx_special_find(name.text + (name.text[0] == '%'));
    if (special < 0)
        report_unsupported("inline PTX that uses %s without declaring it in the same asm statement",
                           name.text);
    return (ptx_term){.kind = TERM_SPECIAL, .value = (uint64_t)special};
}

static ptx_operand read_operand(parser *self)
{
    const char *signs = accept(self, '{') ? ",}" : accept(self, '[') ? "+]" : "|";
    ptx_operand operand = {0};
    do {
        require(self, operand.count < PTX_MAX_TERMS);
        operand.terms[operand.count++] = read_term(self);
    } while (accept(self, signs[0]) || (signs[0] == '+' && peek(self) == '-'));
    require(self, !signs[1] || accept(self, signs[1]));
    return operand;
}

/* ---- Statements ---- */

static void declare(parser *self, word name, bool is_predicate)
{
    require(self, self->program.register_count < PTX_MAX_REGISTERS);
    self->registers[self->register_count++] =
        (symbol){name, {.is_predicate = is_predicate, .value = self->program.register_count++}};
}

/* `type` is what followed .reg with no space between. */
static void read_declaration(parser *self, const char *type)
{
    word separate = *type ? (word){""} : read_word(self);
    type = *type ? type : separate.text;
    require(self, *type == '.' && ptx_type_find(type + 1));
    bool is_predicate = strcmp(type, ".pred") == 0;
    do {
        word name = read_word(self), numbered;
        if (!accept(self, '<')) {
            declare(self, name, is_predicate);
            continue;
        }
        for (long i = 0, count = strtol(read_word(self).text, NULL, 10); i < count; i++) {
            snprintf(numbered.text, sizeof numbered.text, "%.90s%ld", name.text, i);
            declare(self, numbered, is_predicate);
        }
        require(self, accept(self, '>'));
    } while (accept(self, ','));
}

static void read_instruction(parser *self)
{
    ptx_instruction *current = &self->current;
    ptx_program *program = &self->program;
    require(self, find_opcode(current));
    if (strcmp(current->opcode->name, "bra") == 0) {
        require(self, self->branch_count < MAX_LABELS);
        self->branches[self->branch_count++] = (symbol){read_word(self), {.value = program->count}};
    } else if (peek(self) != ';') {
        do {
            require(self, current->operand_count < PTX_MAX_OPERANDS);
            current->operands[current->operand_count++] = read_operand(self);
        } while (accept(self, ','));
    }
    require(self, current->operand_count >= current->opcode->least_operands);
    ptx_require_capability(current, current->opcode->capability);
    program->instructions = report_unless_allocated(
        reallocarray(program->instructions, program->count + 1, sizeof *current));
    program->instructions[program->count++] = *current;
}

static void read_statement(parser *self)
{
    self->current = (ptx_instruction){.guard.value = 1};
    snprintf(self->current.name, sizeof self->current.name, "%.*s", (int)strcspn(self->at, ";\n"),
             self->at);
    if (accept(self, '@'))
        self->current.guard = read_term(self);
    word first = read_word(self);
    memcpy(self->current.name, first.text, sizeof first.text);
    if (accept(self, ':')) {
        require(self, self->label_count < MAX_LABELS &&
                          !find_symbol(self->labels, self->label_count, &first));
        self->labels[self->label_count++] = (symbol){first, {.value = self->program.count}};
        return;
    }
    if (strncmp(first.text, ".reg", strlen(".reg")) == 0)
        read_declaration(self, first.text + strlen(".reg"));
    else if (strcmp(first.text, ".pragma") == 0)
        self->at = strchrnul(self->at, ';');
    else
        read_instruction(self);
    require(self, accept(self, ';'));
}

static void resolve_branches(parser *self)
{
    for (size_t i = 0; i < self->branch_count; i++) {
        const word *name = &self->branches[i].name;
        const symbol *label = find_symbol(self->labels, self->label_count, name);
        if (!label)
            report_unsupported("inline PTX that branches to %s in another asm statement",
                               name->text);
        self->program.instructions[self->branches[i].term.value].operands[0].terms[0] = label->term;
    }
}

ptx_program ptx_parse(const char *code, size_t operand_count)
{
    static parser self;
    self = (parser){code, operand_count, .program.register_count = operand_count};
    if (operand_count > PTX_MAX_REGISTERS)
        report_unsupported("inline PTX with %zu operands", operand_count);
    while (peek(&self)) {
        if (accept(&self, '{')) {
            require(&self, self.depth < MAX_DEPTH);
            self.scopes[self.depth++] = self.register_count;
        } else if (accept(&self, '}')) {
            self.register_count = self.depth ? self.scopes[--self.depth] : 0;
        } else if (!accept(&self, ';')) {
            read_statement(&self);
        }
    }
    resolve_branches(&self);
    return self.program;
}
