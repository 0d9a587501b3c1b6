// Telling whether another run is at work in --out. Each run read-locks one byte of the folder itself, at a
// place that stands for the run, so shards and ranks share it, and a killed run leaves nothing behind.
#define _GNU_SOURCE // NOLINT: for locks that closing another descriptor of the folder does not drop
#include "workflow/job/state.h"
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#ifdef F_OFD_SETLK
enum {
    ATTEMPTS = 4
};

static void set_lock(int folder, short type, off_t place) {
    fcntl(folder, F_OFD_SETLK,
          &(struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = place, .l_len = 1});
}

// A length of 0 has no end. On a file system without locks, nothing is held.
static bool is_held(int folder, off_t start, off_t length) {
    struct flock probe = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
    return fcntl(folder, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

bool gfold_job_lock_folder(int folder, uint64_t identity) {
    const off_t place = 1 + (off_t)(identity % (INT32_MAX - 2));
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        set_lock(folder, F_RDLCK, place);
        if (!is_held(folder, 0, place) && !is_held(folder, place + 1, 0)) {
            return true;
        }
        // Two runs that start together see each other. Both step back, for different times.
        set_lock(folder, F_UNLCK, place);
        nanosleep(&(struct timespec){.tv_nsec = 1000000 + (long)(place % 20000000)}, NULL);
    }
    return false;
}
#else
bool gfold_job_lock_folder(int folder, uint64_t identity) {
    (void)folder, (void)identity;
    return true;
}
#endif
