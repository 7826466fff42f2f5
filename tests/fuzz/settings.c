#include "tests/fuzz/fuzz.h"

#include "common/file.h"
#include "judged/device/device.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    errmsg error = {0};
    AUTO_CLOSE int fd = file_in_memory(data, size, &error);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", fd);
    CLEANUP(settings_free) settings loaded;
    if (!settings_load(path, device_check_name, &loaded, &error)) {
        assert(text_starts_with(error.text, path));
        return 0;
    }
    assert(loaded.device_count > 0 && loaded.limits.files >= 1 && loaded.limits.call_s > 0);
    for (size_t i = 0; i < loaded.problem_folders.count; i++)
        assert(loaded.problem_folders.items[i][0] == '/');
    return 0;
}
