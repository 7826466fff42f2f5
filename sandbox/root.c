#include "sandbox/root.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "sandbox/reach.h"

#define SYSTEM_FOLDERS "/bin /lib /lib64 /etc/alternatives"

static const char compiler_folders[] =
    SYSTEM_FOLDERS " /usr/bin /usr/include /usr/lib /usr/lib64 /usr/libexec";
static const char trusted_folders[] = SYSTEM_FOLDERS " /usr /opt";

static void add_option(text_list *options, const char *name, const char *value)
{
    text_list_add(options, "%s", name);
    text_list_add(options, "%s", value);
}

static void add_mount(text_list *options, const char *how, const char *from, const char *to)
{
    add_option(options, how, from);
    text_list_add(options, "%s", to);
}

/* Links stay links, so that a folder has one real path and is hidden by covering that. */
static void add_folders(const char *folders, text_list *options)
{
    CLEANUP(text_list_free) text_list paths = {0};
    text_list_add_words(&paths, folders);
    for (size_t i = 0; i < paths.count; i++) {
        char target[PATH_MAX] = "";
        if (readlink(paths.items[i], target, sizeof target - 1) > 0)
            add_mount(options, "--symlink", target, paths.items[i]);
        else
            add_mount(options, "--ro-bind-try", paths.items[i], paths.items[i]);
    }
}

/* A source could otherwise #include the shipped examples, or .incbin a baseline or a BLAS. */
static const text_list *answer_folders(void)
{
    static text_list folders;
    static bool listed;
    if (listed)
        return &folders;
    listed = true;
    if (text_starts_with(file_home(), "/usr/lib") || text_starts_with(file_home(), "/lib"))
        text_list_add(&folders, "%s", file_home());
    CLEANUP(text_list_free) text_list found = {0};
    file_match("/usr/lib", "*-linux-*/{openblas*,blis*,blas}", &found);
    for (size_t i = 0; i < found.count; i++) {
        if (file_is_folder(found.items[i]))
            text_list_add(&folders, "%s", found.items[i]);
    }
    return &folders;
}

static bool is_within(const char *path, const text_list *folders)
{
    for (size_t i = 0; i < folders->count; i++) {
        size_t length = strlen(folders->items[i]);
        if (text_starts_with(path, folders->items[i]) && (!path[length] || path[length] == '/'))
            return true;
    }
    return false;
}

bool root_shows_to_submissions(const char *path)
{
    AUTO_FREE char *copy = text_copy(path), *real = NULL;
    char *nearest = copy;
    while (!(real = realpath(nearest, NULL)) && strlen(nearest) > 1)
        nearest = dirname(nearest);
    CLEANUP(text_list_free) text_list shown = {0};
    text_list_add_words(&shown, compiler_folders);
    return real && is_within(real, &shown) && !is_within(real, answer_folders());
}

/* The dynamic loader knows where they are, and what else they need. */
static bool list_runtime(bool for_driver, text_list *paths, errmsg *error)
{
    CLEANUP(text_list_free) text_list command = {0};
    text_list_add_words(&command, "/usr/bin/env -i LD_TRACE_LOADED_OBJECTS=1");
    /* Drivers are built against a C library from before the last four became part of it. */
    text_list_add(&command,
                  "LD_PRELOAD=libm.so.6:libmvec.so.1:libgomp.so.1:libstdc++.so.6:libatomic.so.1%s",
                  for_driver ? ":libpthread.so.0:libdl.so.2:librt.so.1:libutil.so.1" : "");
    text_list_add(&command, "/bin/sh");
    CLEANUP(buffer_free) buffer listing = {0};
    if (process_ask(&command, 1 << 20, &listing, error) < 0)
        return FAIL(error, "cannot list the run-time libraries: %s", error->text);
    for (char *rest = listing.data, *line; (line = strsep(&rest, "\n"));) {
        const char *path = strchr(line, '/');
        if (path)
            text_list_add(paths, "%.*s", (int)strcspn(path, " "), path);
    }
    return paths->count > 0 || FAIL(error, "the dynamic loader lists no run-time libraries");
}

static bool add_runtime(bool for_driver, text_list *options, errmsg *error)
{
    static text_list lists[2];
    text_list *paths = &lists[for_driver];
    if (paths->count == 0 && !list_runtime(for_driver, paths, error))
        return false;
    for (size_t i = 0; i < paths->count; i++)
        add_mount(options, "--ro-bind", paths->items[i], paths->items[i]);
    return true;
}

/* What the root shows already is left alone: a link in it could not be mounted over. */
static void add_paths(const sandbox_view *view, text_list *options, text_list *hidden)
{
    CLEANUP(text_list_free) text_list shown = {0};
    if (view->root != ROOT_RUNTIME)
        text_list_add_words(&shown,
                            view->root == ROOT_COMPILER ? compiler_folders : trusted_folders);
    for (size_t i = 0; i < view->paths.count; i++) {
        const char *path = view->paths.items[i];
        /* Except that kjudge's own folder is covered up. */
        if (is_within(path, &shown) &&
            !(view->root == ROOT_COMPILER && text_starts_with(path, file_home())))
            continue;
        AUTO_FREE char *source = reach_source(path, hidden);
        add_mount(options, "--ro-bind", source, path);
        text_list_add(&shown, "%s", path);
    }
}

bool root_add_mounts(const sandbox_view *view, text_list *options, text_list *hidden, errmsg *error)
{
    /* Not /dev/zero: a shared mapping of it is memory that the watchdog cannot see. */
    add_mount(options, "--dev-bind", "/dev/null", "/dev/null");
    add_mount(options, "--dev-bind", "/dev/urandom", "/dev/urandom");
    add_mount(options, "--ro-bind-try", "/etc/ld.so.cache", "/etc/ld.so.cache");
    for (size_t i = 0; i < view->nodes.count; i++)
        add_mount(options, "--dev-bind-try", view->nodes.items[i], view->nodes.items[i]);
    if (view->has_driver || view->has_profiler)
        text_list_add_words(options, "--ro-bind-try /sys /sys");
    if (view->has_driver)
        add_mount(options, "--dev-bind", "/dev/zero", "/dev/zero");

    if (view->root != ROOT_RUNTIME)
        add_folders(view->root == ROOT_COMPILER ? compiler_folders : trusted_folders, options);
    else if (!add_runtime(view->has_driver, options, error))
        return false;
    const text_list *covered = view->root == ROOT_COMPILER ? answer_folders() : &(text_list){0};
    for (size_t i = 0; i < covered->count; i++)
        add_option(options, "--tmpfs", covered->items[i]);
    add_paths(view, options, hidden);
    for (size_t i = 0; i < view->withheld.count; i++) {
        AUTO_FREE char *real = realpath(view->withheld.items[i], NULL);
        if (real)
            add_mount(options, "--ro-bind", "/dev/null", real);
    }
    for (size_t i = 0; i < covered->count; i++)
        add_option(options, "--remount-ro", covered->items[i]);
    return true;
}
