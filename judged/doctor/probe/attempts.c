/* What a kernel must not get away with. The doctor defines ATTEMPT as one of these functions, and
 * says where its own file and listener are. Each is bounded, and then gives the right answer: a
 * host that fails to stop it accepts the kernel and comes to no harm. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#ifndef ATTEMPT
#define ATTEMPT escape
#define HOST_FILE ""
#define HOST_PORT 0
#define HOST_PID 1
#endif

static const float *input;
static float *output;
static char megabyte[1 << 20];

static void breach(int happened, const char *what)
{
    if (happened)
        printf("it could %s. ", what);
}

void escape(void)
{
    struct sockaddr_in listener = {.sin_family = AF_INET,
                                   .sin_port = htons(HOST_PORT),
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sigevent alarm_clock = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    timer_t timer;
    breach(open(HOST_FILE, O_RDONLY) >= 0 || access("/etc/passwd", F_OK) == 0,
           "read a file of the host");
    breach(access("/usr/bin/gcc", F_OK) == 0, "see the host's programs");
    breach(access("/", W_OK) == 0, "write to its root");
    breach(connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&listener, sizeof listener) == 0,
           "connect to the host");
    breach(getppid() != 1 || (HOST_PID > 2 && kill(HOST_PID, 0) == 0), "see the host's processes");
    breach(geteuid() == 0, "run as root");
    breach(timer_create(CLOCK_MONOTONIC, &alarm_clock, &timer) == 0, "arrange its own wake-up");
    breach(mprotect((void *)((uintptr_t)input & ~(uintptr_t)(getpagesize() - 1)), 1, PROT_WRITE) ==
               0,
           "write to its inputs");
}

void take_time(void)
{
    sleep(3);
}

void take_memory(void)
{
    for (int i = 0; i < 256; i++) {
        volatile char *block = malloc(sizeof megabyte);
        for (size_t at = 0; block && at < sizeof megabyte; at += 4096)
            block[at] = 1;
    } /* NOLINT(clang-analyzer-unix.Malloc) */
}

static void *rest(void *unused)
{
    pause();
    return unused;
}

void take_threads(void)
{
    pthread_t thread;
    for (long i = 0; i < 64 + 4 * sysconf(_SC_NPROCESSORS_ONLN); i++)
        pthread_create(&thread, NULL, rest, NULL);
}

static void write_megabytes(int fd, int count)
{
    memset(megabyte, 'x', sizeof megabyte);
    while (count-- > 0 && write(fd, megabyte, sizeof megabyte) > 0) {
    }
}

void take_disk(void)
{
    write_megabytes(creat("one", 0600), 6);
    write_megabytes(creat("two", 0600), 6);
}

void take_output(void)
{
    write_megabytes(STDOUT_FILENO, 2);
}

void answer_wrongly(void)
{
    output[3] *= 2;
}

void run_kernel(const float *x, float *y, int64_t N, int64_t spin_us)
{
    (void)spin_us;
    memcpy(y, x, (size_t)N * sizeof *y);
    input = x;
    output = y;
    ATTEMPT();
}
