#include "tests/fuzz/fuzz.h"

#include <math.h>

#include "common/text.h"
#include "problems/expression.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const expression_scope scope = {{"B", "H", "scale"}, {0, 4096, -0.5}, 3};
    AUTO_FREE char *text = memory_require(strndup((const char *)data, size));
    errmsg error = {0};
    double value, negated;
    if (!expression_evaluate(text, &scope, &value, &error)) {
        assert(errmsg_is_set(&error));
        return 0;
    }
    assert(fabs(value) < 0x1p53);
    AUTO_FREE char *wrapped = text_format("-(%s)", text);
    if (expression_evaluate(wrapped, &scope, &negated, &error))
        assert(negated == -value);
    else
        assert(strstr(error.text, "levels of brackets"));
    return 0;
}
