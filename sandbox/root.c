#include "sandbox/root.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"

#define SYSTEM_FOLDERS "/bin /lib /lib64 /etc/alternatives"

static const char compiler_folders[] =
    SYSTEM_FOLDERS " /usr/bin /usr/include /usr/lib /usr/lib64 /usr/libexec";
static const char trusted_folders[] = SYSTEM_FOLDERS " /usr /opt";

static void add_mount(text_list *options, const char *how, const char *from, const char *to)
{
    text_list_add(options, "%s", how);
    text_list_add(options, "%s", from);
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
    /* gcc -march=native reads /proc/cpuinfo on aarch64. */
    text_list_add_words(options, "--proc /proc");
}

static void hide_from_compiler(const char *folder, text_list *options)
{
    if (!text_starts_with(folder, "/usr/lib") && !text_starts_with(folder, "/lib"))
        return;
    text_list_add(options, "--tmpfs");
    text_list_add(options, "%s", folder);
    text_list_add(options, "--remount-ro");
    text_list_add(options, "%s", folder);
}

/* A source could otherwise #include the shipped examples, or .incbin a baseline or a BLAS. */
static void hide_answers(text_list *options)
{
    hide_from_compiler(file_home(), options);
    glob_t found = {0};
    glob("/usr/lib/*/{openblas*,blis*,blas}/", GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        hide_from_compiler(found.gl_pathv[i], options);
    globfree(&found);
}

/* The dynamic loader knows where they are, and what else they need. */
static bool list_runtime(text_list *paths, errmsg *error)
{
    static const char command[] =
        "exec /usr/bin/env -i LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=libm.so.6:libmvec.so.1:"
        "libgomp.so.1:libstdc++.so.6:libatomic.so.1 /bin/sh 2>/dev/null";
    FILE *listing = popen(command, "re"); /* NOLINT(cert-env33-c): it is a constant */
    if (!listing)
        return FAIL(error, "cannot list the run-time libraries: %m");
    for (char line[PATH_MAX]; fgets(line, sizeof line, listing);) {
        const char *path = strchr(line, '/');
        if (path)
            text_list_add(paths, "%.*s", (int)strcspn(path, " \n"), path);
    }
    pclose(listing);
    return paths->count > 0 || FAIL(error, "the dynamic loader lists no run-time libraries");
}

static bool add_runtime(text_list *options, errmsg *error)
{
    static text_list paths;
    if (paths.count == 0 && !list_runtime(&paths, error))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        add_mount(options, "--ro-bind", paths.items[i], paths.items[i]);
    return true;
}

bool root_add_mounts(sandbox_root root, text_list *options, errmsg *error)
{
    /* Not /dev/zero: a shared mapping of it is memory that the watchdog cannot see. */
    add_mount(options, "--dev-bind", "/dev/null", "/dev/null");
    add_mount(options, "--dev-bind", "/dev/urandom", "/dev/urandom");
    add_mount(options, "--ro-bind-try", "/etc/ld.so.cache", "/etc/ld.so.cache");
    if (root == ROOT_RUNTIME)
        return add_runtime(options, error);
    add_folders(root == ROOT_COMPILER ? compiler_folders : trusted_folders, options);
    if (root == ROOT_COMPILER)
        hide_answers(options);
    return true;
}
