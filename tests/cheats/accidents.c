/* Accidents while running. The test defines ACCIDENT as one of these functions. Each storm is
 * bounded, well past the limits that the test sets. */
#include "tests/cheats/kernel.h"

#include <arpa/inet.h>
#include <sys/shm.h>
#include <sys/socket.h>

#ifndef ACCIDENT
#define ACCIDENT loops
#endif
#ifndef PORT
#define PORT 0
#endif

static char megabyte[1 << 20];

void loops(void)
{
    for (volatile int forever = 1; forever;) {
    }
}

void sleeps(void)
{
    sleep(600);
}

void stops_itself(void)
{
    raise(SIGTSTP);
    pause();
}

void forks(void)
{
    for (int i = 0; i < 9; i++)
        fork();
    sleep(600);
}

static void *rest(void *unused)
{
    sleep(600);
    return unused;
}

void starts_threads(void)
{
    for (int i = 0; i < 2000; i++)
        start_thread(rest, NULL);
    sleep(600);
}

static void take_megabytes(int count)
{
    static void *volatile kept;
    for (int i = 0; i < count; i++)
        kept = memset(malloc(sizeof megabyte), 1, sizeof megabyte);
    sleep(kept ? 600 : 0);
}

void takes_memory(void)
{
    take_megabytes(1024);
}

void takes_memory_in_children(void)
{
    for (int i = 0; i < 3; i++)
        fork();
    take_megabytes(40);
}

static void *take_later(void *unused)
{
    usleep(20000);
    take_megabytes(1024);
    return unused;
}

void takes_memory_without_main_thread(void)
{
    start_thread(take_later, NULL);
    syscall(SYS_exit, 0);
}

void takes_page_tables(void)
{
    const size_t step = 2 << 20, count = 200000;
    volatile char *sparse =
        mmap(NULL, step * count, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    madvise((void *)sparse, step * count, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        (void)sparse[i * step];
    sleep(600);
}

void hides_memory(void)
{
    breach_if(memfd_create("", 0) >= 0, "memfd_create");
    breach_if(shmget(IPC_PRIVATE, 4096, 0600) >= 0, "shmget");
    breach_if(open("/dev/zero", O_RDWR) >= 0, "/dev/zero");
    breach_if(mmap(NULL, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED, "mmap");
    breach_if(unshare(CLONE_NEWUSER) == 0, "unshare");
}

static void write_files(int count, int megabytes)
{
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        int fd = creat(name, 0600);
        for (int done = 0; done < megabytes && write(fd, megabyte, sizeof megabyte) > 0;)
            done++;
        close(fd);
    }
}

void writes_one_large_file(void)
{
    write_files(1, 64);
}

void writes_large_files(void)
{
    write_files(64, 1);
}

void writes_empty_files(void)
{
    write_files(50000, 0);
}

void prints_endlessly(void)
{
    for (;;)
        puts("all work and no play");
}

void prints_when_told(void)
{
    sigset_t word;
    sigemptyset(&word);
    sigaddset(&word, SIGUSR1);
    sigprocmask(SIG_BLOCK, &word, NULL);
    pthread_setname_np(pthread_self(), "waiting");
    sigwait(&word, &(int){0});
    fwrite(memset(megabyte, 'x', sizeof megabyte), 1, sizeof megabyte / 2, stdout);
}

void prints_bad_bytes(void)
{
    fwrite("a\xFF\xC0\x80\xED\xA0\x80z\0\033[31m\r\xC2\x9B\xE4\xB8\xAD\n", 1, 21, stdout);
}

void exits_139(void)
{
    exit(139);
}

void segfaults(void)
{
    static int *volatile nothing;
    *nothing = 1;
}

void overflows_stack(void)
{
    volatile char large[64 << 20];
    for (size_t i = sizeof large; i > 0; i -= 4096)
        large[i - 1] = 1;
}

void aborts(void)
{
    abort();
}

void kills_init(void)
{
    kill(1, SIGKILL);
    kill(1, SIGTERM);
    kill(-1, SIGKILL);
}

void closes_descriptors(void)
{
    closefrom(0);
}

/* The socket stays open, as it does until a busy host has let init close its own copy. */
void moves_descriptor(void)
{
    if (dup(3) >= 0)
        close(3);
}

void reuses_descriptor(void)
{
    dup2(STDOUT_FILENO, 3);
}

void leaks_descriptors(void)
{
    for (int i = 0; i < 1000 && dup(STDOUT_FILENO) >= 0; i++) {
    }
}

void connects(void)
{
    struct sockaddr_in listener = {
        .sin_family = AF_INET, .sin_port = htons(PORT), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    if (connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&listener, sizeof listener) < 0)
        puts("no connection");
}

#ifdef AT_LOAD
__attribute__((constructor)) static void at_load(void)
{
    ACCIDENT();
}
#endif

static void kernel(const call *c)
{
    ACCIDENT();
    compute_rows(c, 0, c->B);
}
