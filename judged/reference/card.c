#include "judged/reference/card.h"

#include <string.h>
#include <sys/socket.h>

#include "judged/measure/self_check.h"
#include "sandbox/message.h"

/* The process itself ran every timed case before the submission's runner opened the card. If memory
 * runs out now, the submission has taken it. Where the card is too small even for the tensors, the
 * job's self-check still finds that. */
static void blame_for_memory(const tensor_set *memory, outcome *result)
{
    const char *text = result->message.text;
    if (memory->is_for_submission && (strstr(text, "OutOfMemory") || strstr(text, "OUT_OF_MEMORY")))
        (void)REJECT(result, VERDICT_MEMORY_LIMIT,
                     "the kernel holds so much of the card's memory that its outputs cannot be "
                     "checked: free what you allocate");
}

static int allocate(reference_channel *channel, const device *host, size_t outputs_at, size_t bytes,
                    uint8_t fill, bool evict, outcome *result)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0) {
        errmsg_set(&result->message, "cannot make a socket pair: %m");
        return -1;
    }
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    AUTO_JSON cJSON *request = cJSON_CreateObject();
    json_add_text(request, "do", "share");
    json_add_text(request, "backend", host->kind->name);
    json_add_number(request, "outputs_at", (double)outputs_at);
    json_add_number(request, "bytes", (double)bytes);
    json_add_number(request, "fill", fill);
    cJSON_AddBoolToObject(request, "evict", evict);
    AUTO_JSON cJSON *reply = channel_ask(channel, request, &theirs, 1, NULL, result);
    if (!reply)
        return -1;
    message_extras extras;
    if (!message_receive(ours, &(char){0}, 1, &extras))
        errmsg_set(&result->message, "its driver cannot share an allocation");
    memory_close_at(&extras.fds[1]);
    return extras.fds[0];
}

bool card_can_share(reference_channel *channel, const recipe_order *order)
{
    outcome result = OUTCOME_UNDECIDED;
    AUTO_CLOSE int fd =
        allocate(channel, order->host, 0, RUNNER_PROOF_BYTES, RUNNER_PROOF_FILL, false, &result);
    if (fd >= 0 && self_check_sharing(order->host, fd, order->rules, &result.message))
        return true;
    card_note_host_copies(order, result.message.text);
    return false;
}

void card_note_host_copies(const recipe_order *order, const char *why)
{
    text_list_add(order->notes, "the tensors went to %s through the host, which is slower: %.300s",
                  order->host->name, why);
}

int card_share(reference_channel *channel, const device *host, const tensor_set *memory, bool evict,
               outcome *result)
{
    runner_case places = tensors_describe(memory);
    int fd = allocate(channel, host, places.card_outputs_at,
                      places.card_outputs_at + places.output_bytes, 0, evict, result);
    if (fd < 0)
        blame_for_memory(memory, result);
    return fd;
}

cJSON *card_ask(reference_channel *channel, cJSON *request, const tensor_set *memory,
                const shared_memory *outputs, outcome *result)
{
    AUTO_JSON cJSON *owned = request;
    cJSON_AddBoolToObject(owned, "on_card", memory->is_on_card);
    const int areas[] = {memory->inputs.fd, outputs->fd};
    cJSON *reply = channel_ask(channel, owned, areas, 2, NULL, result);
    if (!reply)
        blame_for_memory(memory, result);
    return reply;
}
