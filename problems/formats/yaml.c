#include "problems/formats/yaml.h"

#include <string.h>
#include <yaml.h>

#include "common/text.h"

/* Aliases let a short document stand for an endless one. */
enum { MAX_DEPTH = 32, MAX_BYTES = 16 << 20 };

typedef struct {
    yaml_document_t document;
    size_t bytes;
} conversion;

static cJSON *convert_scalar(const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;
    if (node->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return cJSON_CreateString(text);
    if (text_among(text, "true True TRUE false False FALSE"))
        return cJSON_CreateBool(*text == 't' || *text == 'T');
    if (!*text || text_among(text, "~ null Null NULL"))
        return cJSON_CreateNull();
    char *end;
    double number = strtod(text, &end);
    return !*end && strpbrk(text, "0123456789") ? cJSON_CreateNumber(number)
                                                : cJSON_CreateString(text);
}

static cJSON *convert(conversion *self, int index, int depth)
{
    const yaml_node_t *node = yaml_document_get_node(&self->document, index);
    self->bytes += sizeof(cJSON);
    if (!node || depth > MAX_DEPTH || self->bytes > MAX_BYTES)
        return NULL;
    if (node->type == YAML_SCALAR_NODE) {
        self->bytes += node->data.scalar.length;
        return convert_scalar(node);
    }
    if (node->type == YAML_SEQUENCE_NODE) {
        AUTO_JSON cJSON *array = cJSON_CreateArray();
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++) {
            if (!cJSON_AddItemToArray(array, convert(self, *item, depth + 1)))
                return NULL;
        }
        return TAKE(array);
    }
    AUTO_JSON cJSON *object = cJSON_CreateObject();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&self->document, pair->key);
        if (key->type != YAML_SCALAR_NODE)
            continue;
        self->bytes += key->data.scalar.length;
        if (!cJSON_AddItemToObject(object, (const char *)key->data.scalar.value,
                                   convert(self, pair->value, depth + 1)))
            return NULL;
    }
    return TAKE(object);
}

cJSON *yaml_to_json(const char *text, size_t size, errmsg *error)
{
    CLEANUP(yaml_parser_delete) yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    conversion self = {0};
    if (!yaml_parser_load(&parser, &self.document)) {
        errmsg_set(error, "line %zu: %s", parser.problem_mark.line + 1, parser.problem);
        return NULL;
    }
    cJSON *value = convert(&self, 1, 0);
    yaml_document_delete(&self.document);
    if (!value)
        errmsg_set(error, "it is empty, or nested too deeply, or too large");
    return value;
}
