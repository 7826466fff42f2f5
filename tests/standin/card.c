#include "tests/standin/card.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/clock.h"

#ifndef STANDIN_SETTINGS
#define STANDIN_SETTINGS "standin.conf"
#endif

enum { MAX_SETTINGS = 32, MAX_BLOCKS = 1024, MAX_RECORDS = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

/* Settings and faults */

static struct {
    char name[64], value[128];
    int calls;
} settings[MAX_SETTINGS];

/* Locks on the settings' file are what the processes on one card know of each other. They cross
 * sandboxes, and end with their process, as a driver's books do. */
static int books = -1, traffic = -1;

__attribute__((constructor)) static void read_settings(void)
{
    Dl_info own;
    char library[4096], path[4200];
    dladdr((void *)read_settings, &own);
    snprintf(library, sizeof library, "%s", own.dli_fname);
    snprintf(path, sizeof path, "%s/" STANDIN_SETTINGS, dirname(library));
    FILE *file = fopen(path, "re");
    for (int i = 0; file && i < MAX_SETTINGS; i++) {
        if (fscanf(file, "%63s %127[^\n]", settings[i].name, settings[i].value) != 2)
            break;
    }
    if (file)
        fclose(file);
    books = open(path, O_RDONLY | O_CLOEXEC);
    snprintf(path + strlen(path), sizeof path - strlen(path), ".traffic");
    traffic = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    fcntl(traffic, F_SETFL, 0);
}

void standin_log(const char *event, size_t bytes)
{
    if (traffic >= 0)
        dprintf(traffic, "%zu %.200s\n", bytes, event);
}

/* The length of another process's lock there, or 0. */
static off_t held_by_others(off_t start)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = start, .l_len = 1};
    return fcntl(books, F_GETLK, &range) == 0 && range.l_type != F_UNLCK ? range.l_len : 0;
}

static void hold(short how, off_t start, off_t length)
{
    fcntl(books, F_SETLK, &(struct flock){.l_type = how, .l_start = start, .l_len = length});
}

bool standin_claim(standin_resource resource, int card)
{
    off_t place = 2 * ((off_t)resource * STANDIN_MAX_CARDS + card);
    hold(F_RDLCK, place, 1);
    if (!held_by_others(place))
        return true;
    hold(F_UNLCK, place, 1);
    return false;
}

const char *standin_setting(const char *name, const char *otherwise)
{
    for (int i = 0; i < MAX_SETTINGS; i++) {
        if (strcmp(settings[i].name, name) == 0)
            return settings[i].value;
    }
    return otherwise;
}

static long number_setting(const char *name, const char *otherwise)
{
    return strtol(standin_setting(name, otherwise), NULL, 10);
}

int standin_fault(const char *function)
{
    for (int i = 0; i < MAX_SETTINGS; i++) {
        const char *value = settings[i].value;
        if (strcmp(settings[i].name, function) != 0 ||
            settings[i].calls++ < strtol(value + strcspn(value, " "), NULL, 10))
            continue;
        while (strncmp(value, "hang", 4) == 0)
            pause();
        return (int)strtol(value, NULL, 10);
    }
    return 0;
}

int standin_visible(const char *variable, int cards[STANDIN_MAX_CARDS])
{
    int present = (int)number_setting("cards", "1"), count = 0;
    const char *list = getenv(variable);
    for (; !list && count < present; count++)
        cards[count] = count;
    while (list && *list && count < STANDIN_MAX_CARDS) {
        list += strcspn(list, ",");
        int card = list[-1] - '0';
        if (card < 0 || card >= present)
            break;
        cards[count++] = card;
        list += *list == ',';
    }
    return count;
}

int standin_visible_by_node(const char *variable, const char *node, int first_node,
                            int cards[STANDIN_MAX_CARDS])
{
    const char *control = standin_setting("node", NULL);
    if (control && access(control, R_OK | W_OK) != 0)
        return 0;
    bool is_sandboxed = access("/dev/full", F_OK) != 0;
    if (!is_sandboxed)
        return standin_visible(variable, cards);
    int count = 0;
    cards[0] = 0;
    for (int card = 0; card < STANDIN_MAX_CARDS; card++) {
        char path[64];
        snprintf(path, sizeof path, node, first_node + card);
        if (access(path, F_OK) == 0)
            cards[count++] = card;
    }
    const char *chosen = getenv(variable);
    return chosen && strcmp(chosen, "0") != 0 ? 0 : count ? count : 1;
}

static _Thread_local bool refused;

void standin_refuse(void)
{
    refused = true;
}

bool standin_take_refusal(void)
{
    bool was_refused = refused;
    refused = false;
    return was_refused;
}

/* Memory */

static struct {
    char *start;
    size_t size;
    bool is_charged;
} blocks[MAX_BLOCKS];

/* Each process has an account, and there a lock that is one longer than the bytes that it has. */
static bool charge(size_t bytes)
{
    enum { ACCOUNTS = 32 };
    const off_t apart = (off_t)1 << 44;
    static off_t own;
    for (off_t place = apart; !own && place <= ACCOUNTS * apart; place += apart) {
        hold(F_RDLCK, place, 1);
        if (held_by_others(place))
            hold(F_UNLCK, place, 1);
        else
            own = place;
    }
    size_t of_others = 0, used = bytes;
    for (off_t place = apart; place <= ACCOUNTS * apart; place += apart) {
        off_t length = held_by_others(place);
        of_others += length ? (size_t)length - 1 : 0;
    }
    for (int i = 0; i < MAX_BLOCKS; i++)
        used += blocks[i].is_charged ? blocks[i].size : 0;
    if (bytes && used + of_others > (size_t)number_setting("memory_mb", "4096") << 20)
        return false;
    hold(F_RDLCK, own, (off_t)used + 1);
    hold(F_UNLCK, own + (off_t)used + 1, apart - (off_t)used - 1);
    return true;
}

bool standin_adopt(void *start, size_t bytes, bool is_charged)
{
    for (int i = 0; i < MAX_BLOCKS; i++) {
        if (blocks[i].start)
            continue;
        if (is_charged && !charge(bytes))
            return false;
        blocks[i].start = start;
        blocks[i].size = bytes;
        blocks[i].is_charged = is_charged;
        return true;
    }
    return false;
}

bool standin_disown(void *start)
{
    for (int i = 0; start && i < MAX_BLOCKS; i++) {
        if (blocks[i].start == start) {
            blocks[i].start = NULL;
            blocks[i].size = 0;
            return charge(0);
        }
    }
    return false;
}

void *standin_allocate(size_t bytes)
{
    void *block = aligned_alloc(256, (bytes + 255) / 256 * 256);
    if (block && standin_adopt(block, bytes, true))
        return memset(block, 0x7B, bytes);
    free(block);
    return NULL;
}

bool standin_release(void *block)
{
    if (!standin_disown(block))
        return false;
    free(block);
    return true;
}

bool standin_owns(const void *start, size_t bytes)
{
    for (int i = 0; i < MAX_BLOCKS; i++) {
        size_t offset = (uintptr_t)start - (uintptr_t)blocks[i].start;
        if (offset < blocks[i].size && bytes <= blocks[i].size - offset)
            return true;
    }
    return false;
}

/* Records */

static standin_record records[MAX_RECORDS];
static size_t records_made, records_taken;
static bool kept[STANDIN_MARK + 1];

uint64_t standin_now_ns(void)
{
    return (uint64_t)clock_now_ns();
}

void standin_keep_records(standin_kind kind, bool keep)
{
    kept[kind] = keep;
}

void standin_note(standin_kind kind, const char *name, uint64_t start_ns, uint64_t end_ns)
{
    pthread_mutex_lock(&lock);
    if (kept[kind])
        records[records_made++ % MAX_RECORDS] =
            (standin_record){kind, name, start_ns, end_ns, standin_now_ns()};
    pthread_mutex_unlock(&lock);
}

bool standin_take_record(standin_record *record, uint64_t made_before_ns)
{
    pthread_mutex_lock(&lock);
    bool any = records_taken < records_made &&
               records[records_taken % MAX_RECORDS].made_ns <= made_before_ns;
    if (any)
        *record = records[records_taken++ % MAX_RECORDS];
    pthread_mutex_unlock(&lock);
    return any;
}

/* Streams */

typedef struct task {
    standin_kind kind;
    const char *name;
    void (*work)(void *), *context;
    STAILQ_ENTRY(task) next;
} task;

struct standin_stream {
    STAILQ_HEAD(, task) tasks; /* the first may be running */
};

static int unfinished;
static atomic_bool crashed, cold, pinned;
static atomic_size_t read_since_fill = STANDIN_CACHE_BYTES;
static _Thread_local sigjmp_buf *in_task;
static struct sigaction hosts_handler;

static void on_crash(int number)
{
    if (in_task)
        siglongjmp(*in_task, 1);
    sigaction(number, &hosts_handler, NULL);
}

/* A process that flushes the cache counts its flushes in the length of a lock: at CLEAN_FLUSHES
 * once it has also read the cache's size. Those of another process reach this one when it next
 * looks. */
enum { DIRTY_FLUSHES = 1 << 20, CLEAN_FLUSHES = 1 << 21 };
static off_t own_flushes;

static void notice_flushes(void)
{
    static off_t seen;
    off_t flushes = held_by_others(DIRTY_FLUSHES);
    if (flushes != seen && flushes > 0 && !pinned) {
        cold = true;
        read_since_fill = held_by_others(CLEAN_FLUSHES) == flushes ? STANDIN_CACHE_BYTES : 0;
    }
    seen = flushes;
}

static void note_read(size_t bytes)
{
    if (atomic_fetch_add(&read_since_fill, bytes) + bytes >= STANDIN_CACHE_BYTES && own_flushes > 0)
        hold(F_RDLCK, CLEAN_FLUSHES, own_flushes);
}

static void run_task(const task *next)
{
    notice_flushes();
    uint64_t start_ns = standin_now_ns();
    bool is_cold = next->kind == STANDIN_KERNEL && atomic_exchange(&cold, false);
    if (is_cold)
        usleep((useconds_t)number_setting("cold_us", "0"));
    if (is_cold && read_since_fill < STANDIN_CACHE_BYTES)
        usleep((useconds_t)number_setting("dirty_us", "0"));
    if (next->kind == STANDIN_KERNEL)
        standin_log(next->name, 0);
    sigjmp_buf escape;
    in_task = &escape;
    if (sigsetjmp(escape, 1) == 0)
        next->work(next->context);
    else
        crashed = true;
    in_task = NULL;
    uint64_t fixed_ns = is_cold ? 0 : (uint64_t)number_setting("warm_kernel_ns", "0");
    standin_note(next->kind, next->name, start_ns,
                 fixed_ns ? start_ns + fixed_ns : standin_now_ns());
}

static void *run_stream(void *stream)
{
    standin_stream *self = stream;
    pthread_mutex_lock(&lock);
    for (;;) {
        while (STAILQ_EMPTY(&self->tasks))
            pthread_cond_wait(&changed, &lock);
        task *next = STAILQ_FIRST(&self->tasks);
        pthread_mutex_unlock(&lock);
        run_task(next);
        pthread_mutex_lock(&lock);
        STAILQ_REMOVE_HEAD(&self->tasks, next);
        free(next);
        unfinished--;
        pthread_cond_broadcast(&changed);
    }
    return NULL;
}

standin_stream *standin_stream_create(void)
{
    static bool handles_crashes;
    if (!handles_crashes)
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_crash}, &hosts_handler);
    handles_crashes = true;
    standin_stream *self = malloc(sizeof *self);
    STAILQ_INIT(&self->tasks);
    pthread_t thread;
    pthread_create(&thread, NULL, run_stream, self);
    return self;
}

static standin_stream *or_default(standin_stream *stream)
{
    static standin_stream *default_stream;
    if (!stream && !default_stream)
        default_stream = standin_stream_create();
    return stream ? stream : default_stream;
}

void standin_enqueue(standin_stream *stream, standin_kind kind, const char *name,
                     void (*work)(void *), void *context)
{
    stream = or_default(stream);
    task *next = malloc(sizeof *next);
    *next = (task){.kind = kind, .name = name, .work = work, .context = context};
    pthread_mutex_lock(&lock);
    STAILQ_INSERT_TAIL(&stream->tasks, next, next);
    unfinished++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

bool standin_wait(standin_stream *stream)
{
    stream = or_default(stream);
    pthread_mutex_lock(&lock);
    while (!STAILQ_EMPTY(&stream->tasks))
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return !crashed;
}

bool standin_wait_all(void)
{
    pthread_mutex_lock(&lock);
    while (unfinished > 0)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return !crashed;
}

typedef struct {
    void *to;
    int value;
    size_t bytes;
} filling;

static void fill(void *context)
{
    filling *order = context;
    memset(order->to, order->value, order->bytes);
    if (order->bytes >= STANDIN_CACHE_BYTES && !pinned) {
        cold = true;
        read_since_fill = 0;
        hold(F_RDLCK, DIRTY_FLUSHES, ++own_flushes);
    }
    free(order);
}

void standin_fill(standin_stream *stream, void *to, int value, size_t bytes)
{
    filling *order = malloc(sizeof *order);
    *order = (filling){to, value, bytes};
    standin_enqueue(stream, STANDIN_FILL, NULL, fill, order);
}

void standin_read(const char *name, size_t bytes)
{
    standin_wait(NULL);
    uint64_t start_ns = standin_now_ns();
    note_read(bytes);
    standin_log(name, 0);
    standin_note(STANDIN_KERNEL, name, start_ns, standin_now_ns() + 1);
}

void standin_copy(void *to, const void *from, size_t bytes)
{
    bool to_card = standin_owns(to, bytes), from_card = standin_owns(from, bytes);
    if (to_card != from_card)
        standin_log(to_card ? "to card" : "to host", bytes);
    standin_wait(NULL);
    uint64_t start_ns = standin_now_ns();
    memcpy(to, from, bytes);
    bool flips = standin_setting("flips_bits", NULL) && from_card;
    for (size_t i = 0; flips && i < bytes; i += 1000)
        ((char *)to)[i] ^= 1;
    if (to_card && from_card)
        note_read(bytes);
    else
        cold = false;
    standin_note(STANDIN_COPY, NULL, start_ns, standin_now_ns());
}

static void set_mark(void *event)
{
    __atomic_store_n((uint64_t *)event, standin_now_ns(), __ATOMIC_SEQ_CST);
}

static void await_mark(void *event)
{
    while (__atomic_load_n((uint64_t *)event, __ATOMIC_SEQ_CST) == 0)
        usleep(20);
}

void standin_mark(standin_stream *stream, uint64_t *event)
{
    *event = 0;
    standin_enqueue(stream, STANDIN_MARK, NULL, set_mark, event);
}

void standin_await_mark(standin_stream *stream, uint64_t *event)
{
    standin_enqueue(stream, STANDIN_MARK, NULL, await_mark, event);
}

bool standin_between_marks(const void *first, const void *second, float *milliseconds)
{
    uint64_t start_ns = *(const uint64_t *)first, end_ns = *(const uint64_t *)second;
    *milliseconds = (float)(end_ns - start_ns) / 1e6F;
    return start_ns && end_ns;
}

bool standin_pin_pages(void *pages, size_t bytes, bool is_read_only)
{
    int advice = is_read_only ? MADV_POPULATE_READ : MADV_POPULATE_WRITE;
    if (standin_owns(pages, 1) || madvise(pages, bytes, advice) < 0)
        return false;
    standin_log("pinned", bytes);
    return true;
}

void standin_pin_cache(bool is_pinned)
{
    /* A pin does not undo a flush that came before it. */
    notice_flushes();
    pinned = is_pinned;
}
