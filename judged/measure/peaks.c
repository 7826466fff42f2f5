#include "judged/measure/peaks.h"

#include <string.h>

#include "common/file.h"

/* The makers' figures for dense fp16 products and for memory, by the driver's name for the card. */
static const struct {
    const char *model;
    device_peaks peaks;
} known_cards[] = {
    {"NVIDIA H100 80GB HBM3", {989e3, 3350}},
    {"NVIDIA H100 PCIe", {756e3, 2000}},
    {"NVIDIA H200", {989e3, 4800}},
    {"NVIDIA A100-SXM4-80GB", {312e3, 2039}},
    {"NVIDIA A100-SXM4-40GB", {312e3, 1555}},
    {"NVIDIA A100 80GB PCIe", {312e3, 1935}},
    {"NVIDIA A100-PCIE-40GB", {312e3, 1555}},
    {"NVIDIA GeForce RTX 4090", {165.2e3, 1008}},
    {"MetaX C500", {280e3, 1843}},
    {"Ascend910B4", {245.8e3, 800}},
};

static bool look_up(const char *model, device_peaks *peaks)
{
    for (size_t i = 0; i < COUNT_OF(known_cards); i++) {
        if (text_equal(known_cards[i].model, model)) {
            *peaks = known_cards[i].peaks;
            return true;
        }
    }
    return false;
}

bool peaks_find(const recipe_order *order, bool afresh, device_peaks *peaks, errmsg *error)
{
    const char *model = order->host->model;
    if (look_up(model, peaks))
        return true;
    /* The cache only saves time: without it, each job measures. */
    errmsg ignored;
    AUTO_FREE char *folder = file_cache_folder(&ignored);
    AUTO_FREE char *path = folder ? text_format("%s/peaks.json", folder) : NULL;
    AUTO_JSON cJSON *by_model = path ? json_parse_file(path, &ignored) : NULL;
    *peaks = (device_peaks){0};
    settings_read_peaks(json_field(json_root(by_model, &ignored), model), peaks);
    if (!afresh && !errmsg_is_set(&ignored) && peaks->gflops > 0 && peaks->gb_per_s > 0)
        return true;
    if (!(order->host->card ? peaks_measure_card(order, peaks, error)
                            : peaks_measure_cpu(peaks, error)))
        return false;

    if (!cJSON_IsObject(by_model)) {
        cJSON_Delete(by_model);
        by_model = cJSON_CreateObject();
    }
    cJSON_DeleteItemFromObjectCaseSensitive(by_model, model);
    cJSON_AddItemToObject(by_model, model, settings_peaks_json(*peaks));
    AUTO_FREE char *text = json_print(by_model);
    if (path)
        file_replace(path, text, strlen(text), 0644, &ignored);
    return true;
}
