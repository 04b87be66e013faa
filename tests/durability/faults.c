/* Preloaded, this counts the system calls that change a file, and makes a chosen one go wrong. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NONE, KILL, FAIL_ONCE, FAIL_FROM_THEN_ON, FULL_FROM_THEN_ON };
static int fault;
static long chosen;
long calls, struck;

void arm(int kind, long call) { fault = kind, chosen = call, calls = 0; }

static int due(int grows) {
    long call = __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST);
    if (fault == NONE || call < chosen || (fault == FAIL_ONCE && call > chosen)) return 0;
    if (fault == FULL_FROM_THEN_ON && !grows) return 0;
    return struck = 1;
}

static int strike(void) {
    if (fault == KILL) kill(getpid(), SIGKILL);
    errno = fault == FULL_FROM_THEN_ON ? ENOSPC : EIO;
    return -1;
}

/* A kill or a failure tears the write: half of it reaches the file. */
static ssize_t put(long call, int file, const void *data, size_t size, off_t at) {
    struct stat facts;
    if (file > 2 && !fstat(file, &facts) && S_ISREG(facts.st_mode)
        && due(at + (off_t)size > facts.st_size)) {
        if (fault != FULL_FROM_THEN_ON) syscall(call, file, data, size / 2, at);
        return strike();
    }
    return syscall(call, file, data, size, at);
}

ssize_t write(int file, const void *data, size_t size) {
    return put(SYS_write, file, data, size, lseek(file, 0, SEEK_CUR));
}

ssize_t pwrite64(int file, const void *data, size_t size, off64_t at) {
    return put(SYS_pwrite64, file, data, size, at);
}

#define OR_FAULT(...) (due(0) ? strike() : syscall(__VA_ARGS__))

int fsync(int file) { return OR_FAULT(SYS_fsync, file); }
int fdatasync(int file) { return OR_FAULT(SYS_fdatasync, file); }
int ftruncate64(int file, off64_t size) { return OR_FAULT(SYS_ftruncate, file, size); }
int unlink(const char *path) { return OR_FAULT(SYS_unlinkat, AT_FDCWD, path, 0); }

int rename(const char *from, const char *to) {
    return OR_FAULT(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return OR_FAULT(SYS_linkat, from_folder, from, to_folder, to, flags);
}
