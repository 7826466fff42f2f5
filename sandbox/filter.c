/* An allow-list: anything else fails with ENOSYS, as on an older kernel, and calls of a foreign
 * architecture kill. What is left out on purpose:
 *
 *   sockets, keyrings, file locks        namespaces do not fully separate them
 *   POSIX timers, F_SETSIG, mq_notify    each can send SIGCONT, and so wake a stopped sandbox
 *   io_uring, AIO                        work would go on while it is stopped
 *   setsid, setpgid                      a process would leave the group that is stopped
 *   memfd_create, System V memory        the watchdog would not see that memory
 *   ptrace, process_vm_*, pidfd_*, namespaces, mounts, bpf, perf, userfaultfd
 *
 * An accelerator's driver cannot do without some of these, and a sandbox with one gets them. So
 * does a sandbox with a profiler, whose results never rank.
 */
#include "sandbox/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/memory.h"

static const char always_allowed[] =
    "read readv pread64 preadv write writev pwrite64 pwritev lseek open openat creat close "
    "close_range dup dup2 dup3 pipe pipe2 eventfd2 poll ppoll select pselect6 recvmsg "
    "stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink "
    "readlinkat getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat "
    "renameat2 chmod fchmod fchmodat umask truncate ftruncate fallocate fsync fdatasync fadvise64 "
    "utimensat "
    "brk munmap mremap mprotect msync mincore get_mempolicy "
    "fork vfork execve exit exit_group wait4 waitid futex set_tid_address set_robust_list rseq "
    "arch_prctl sched_yield sched_getaffinity sched_getparam sched_getscheduler "
    "sched_get_priority_min sched_get_priority_max getcpu getpriority "
    "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait "
    "sigaltstack restart_syscall pause alarm getitimer setitimer "
    "clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times "
    "getpid gettid getppid getpgrp getuid geteuid getgid getegid getrlimit getrusage uname sysinfo "
    "getrandom";

/* The sandbox has network and IPC namespaces of its own, and only local sockets are let through. */
static const char allowed_for_driver[] =
    "ioctl mmap madvise memfd_create mlock munlock mbind set_mempolicy membarrier "
    "shmget shmat shmdt shmctl semget semop semtimedop semctl flock symlink symlinkat "
    "socketpair bind listen accept accept4 connect shutdown sendmsg sendto recvfrom "
    "getsockname getpeername getsockopt setsockopt "
    "epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait "
    "timerfd_create timerfd_settime timerfd_gettime";

#define NAMESPACES                                                                                 \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID |  \
     CLONE_NEWNET)
#define CLONE_CHECKED (NAMESPACES | CLONE_PARENT | CLONE_PTRACE | CLONE_UNTRACED | CSIGNAL)

typedef struct {
    const char *call;
    struct scmp_arg_cmp condition;
} conditional;

static const conditional allowed_if[] = {
    /* A child's exit signal could be SIGCONT too. */
    {"clone", {0, SCMP_CMP_MASKED_EQ, CLONE_CHECKED, 0}},
    {"clone", {0, SCMP_CMP_MASKED_EQ, CLONE_CHECKED, SIGCHLD}},
    /* Signals below SIGCONT, and the real-time ones that threads use. */
    {"kill", {1, SCMP_CMP_LT, SIGCONT, 0}},
    {"tgkill", {2, SCMP_CMP_LT, SIGCONT, 0}},
    {"tgkill", {2, SCMP_CMP_MASKED_EQ, ~UINT64_C(31), 32}},
    /* Shared anonymous memory and huge pages can be held without being resident. */
    {"mmap", {3, SCMP_CMP_MASKED_EQ, MAP_HUGETLB | MAP_ANONYMOUS, 0}},
    {"mmap", {3, SCMP_CMP_MASKED_EQ, MAP_HUGETLB | MAP_SHARED, 0}},
    /* Hints about its own memory: not paging out or punching the judge's, or making it huge. */
    {"madvise", {2, SCMP_CMP_LE, MADV_FREE, 0}},
    {"madvise", {2, SCMP_CMP_EQ, MADV_HUGEPAGE, 0}},
    {"madvise", {2, SCMP_CMP_EQ, MADV_NOHUGEPAGE, 0}},
    {"madvise", {2, SCMP_CMP_EQ, MADV_POPULATE_WRITE, 0}},
    /* Duplicating a descriptor, and its flags. */
    {"fcntl", {1, SCMP_CMP_LE, F_SETFL, 0}},
    {"fcntl", {1, SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0}},
    {"prctl", {0, SCMP_CMP_EQ, PR_SET_NAME, 0}},
    {"prctl", {0, SCMP_CMP_EQ, PR_GET_NAME, 0}},
    /* Its own limits, never init's. */
    {"prlimit64", {0, SCMP_CMP_EQ, 0, 0}},
};

static const conditional allowed_for_driver_if[] = {
    {"socket", {0, SCMP_CMP_EQ, AF_UNIX, 0}},    {"fcntl", {1, SCMP_CMP_EQ, F_GETLK, 0}},
    {"fcntl", {1, SCMP_CMP_EQ, F_SETLK, 0}},     {"fcntl", {1, SCMP_CMP_EQ, F_SETLKW, 0}},
    {"fcntl", {1, SCMP_CMP_EQ, F_ADD_SEALS, 0}}, {"move_pages", {0, SCMP_CMP_EQ, 0, 0}},
};

static const struct {
    const char *call;
    int error;
} answered[] = {
    /* Succeeds and does nothing: a pool that pins its threads still starts, but none can move
     * to the judge's core. */
    {"sched_setaffinity", 0},
    {"ioctl", ENOTTY},
    {"socket", EACCES},
};

static int allow(scmp_filter_ctx rules, const char *calls)
{
    CLEANUP(text_list_free) text_list names = {0};
    text_list_add_words(&names, calls);
    int status = 0;
    for (size_t i = 0; status == 0 && i < names.count; i++) {
        int call = seccomp_syscall_resolve_name(names.items[i]);
        /* Each architecture lacks some of them. */
        if (call >= 0)
            status = seccomp_rule_add(rules, SCMP_ACT_ALLOW, call, 0);
    }
    return status;
}

static int allow_if(scmp_filter_ctx rules, const conditional *rows, size_t count, const char *skip)
{
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++) {
        if (!text_among(rows[i].call, skip))
            status = seccomp_rule_add_array(rules, SCMP_ACT_ALLOW,
                                            seccomp_syscall_resolve_name(rows[i].call), 1,
                                            &rows[i].condition);
    }
    return status;
}

/* Events of one process, which its namespace makes one of the sandbox's: never those of a whole
 * processor or cgroup, whatever perf_event_paranoid allows, since they would watch the judge. */
static int allow_perf(scmp_filter_ctx rules)
{
    const uint64_t sign = UINT64_C(1) << 31, ioctl_type = 0xff00;
    int status = seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(perf_event_open), 2,
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, sign, 0),
                                  SCMP_A4(SCMP_CMP_MASKED_EQ, PERF_FLAG_PID_CGROUP, 0));
    /* The refusal after which perf tries its own process. */
    if (status == 0)
        status = seccomp_rule_add(rules, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(perf_event_open), 1,
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, sign, sign));
    if (status == 0)
        status = seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), 1,
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, ioctl_type, '$' << 8));
    /* Those for terminals and descriptors' flags, on which Python takes no other refusal. */
    if (status == 0)
        status = seccomp_rule_add(rules, SCMP_ACT_ERRNO(ENOTTY), SCMP_SYS(ioctl), 1,
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, ioctl_type, 'T' << 8));
    return status;
}

/* A vendor's profiler copies its own files, adopts orphans, and talks to its parts through FIFOs or
 * the sandbox's loopback interface. */
static int allow_card_profiler(scmp_filter_ctx rules)
{
    static const conditional rows[] = {
        {"socket", {0, SCMP_CMP_EQ, AF_INET, 0}},
        {"mknodat", {2, SCMP_CMP_MASKED_EQ, S_IFMT, S_IFIFO}},
        {"prctl", {0, SCMP_CMP_EQ, PR_SET_CHILD_SUBREAPER, 0}},
    };
    int status = allow(rules, "sendfile copy_file_range");
    return status != 0 ? status : allow_if(rules, rows, COUNT_OF(rows), "");
}

/* sem_open needs a hard link. Python's shutil takes no other refusal of extended attributes. */
static int allow_libraries(scmp_filter_ctx rules)
{
    const int refused[] = {SCMP_SYS(listxattr), SCMP_SYS(llistxattr), SCMP_SYS(flistxattr)};
    int status = allow(rules, "link linkat");
    for (size_t i = 0; status == 0 && i < COUNT_OF(refused); i++)
        status = seccomp_rule_add(rules, SCMP_ACT_ERRNO(ENOTSUP), refused[i], 0);
    return status;
}

static int add_rules(scmp_filter_ctx rules, const sandbox_spec *spec)
{
    bool for_driver = spec->view->has_driver, for_profiler = spec->view->has_profiler;
    const char *freed = for_driver ? allowed_for_driver : "";
    int status = seccomp_attr_set(rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    if (status == 0)
        status = allow(rules, always_allowed);
    if (status == 0)
        status = allow(rules, freed);
    if (status == 0)
        status = allow_if(rules, allowed_if, COUNT_OF(allowed_if), freed);
    if (status == 0 && for_driver)
        status = allow_if(rules, allowed_for_driver_if, COUNT_OF(allowed_for_driver_if), "");
    if (status == 0 && spec_has_libraries(spec))
        status = allow_libraries(rules);
    if (status == 0 && for_profiler)
        status = for_driver ? allow_card_profiler(rules) : allow_perf(rules);
    for (size_t i = 0; status == 0 && i < COUNT_OF(answered); i++) {
        if ((!for_driver && !for_profiler) || answered[i].error == 0)
            status = seccomp_rule_add(rules, SCMP_ACT_ERRNO(answered[i].error),
                                      seccomp_syscall_resolve_name(answered[i].call), 0);
    }
    return status;
}

const init_filter *filter_program(const sandbox_spec *spec, errmsg *error)
{
    static init_filter programs[2][2][2];
    init_filter *program =
        &programs[spec->view->has_driver][spec->view->has_profiler][spec_has_libraries(spec)];
    if (program->length)
        return program;
    AUTO_CLOSE int exported = file_in_memory("", 0, error);
    if (exported < 0)
        return NULL;
    /* Level 3 has KILL_PROCESS. gVisor kills for it too, but does not answer libseccomp's probe. */
    seccomp_api_set(3);
    scmp_filter_ctx rules = memory_require(seccomp_init(SCMP_ACT_ERRNO(ENOSYS)));
    int status = add_rules(rules, spec);
    if (status == 0)
        status = seccomp_export_bpf(rules, exported);
    seccomp_release(rules);
    ssize_t size = pread(exported, program->instructions, sizeof program->instructions, 0);
    if (status < 0 || size <= 0 || size == sizeof program->instructions) {
        errmsg_set(error, "cannot build the system-call filter: %s",
                   strerror(status < 0 ? -status : E2BIG));
        return NULL;
    }
    program->length = (unsigned short)((size_t)size / sizeof program->instructions[0]);
    return program;
}
