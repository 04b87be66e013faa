/* Preloaded, this makes every fsync 150 ms slow, as on a cheap stick. */
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int file) { return usleep(150000), syscall(SYS_fsync, file); }
int fdatasync(int file) { return usleep(150000), syscall(SYS_fdatasync, file); }
