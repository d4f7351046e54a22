/* What Cython cannot say: compiler built-ins and calls that differ between systems. */
#ifndef TRIGRAM_MACHINE_H
#define TRIGRAM_MACHINE_H

#include <stdint.h>
#include <string.h>
#include <time.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "index files are little-endian and are read in place"
#endif

typedef struct { uint64_t words[4]; } ByteSet;

#define fetch_add(counter, amount) __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED)
#define peek(flag) __atomic_load_n(flag, __ATOMIC_ACQUIRE)
#define poke(flag, value) __atomic_store_n(flag, value, __ATOMIC_RELEASE)

static inline uint64_t load64(const void *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* The place after the last such byte before `at`, looking no further back than `floor`. */
static inline const uint8_t *after_last(int byte, const uint8_t *floor, const uint8_t *at) {
#ifdef __linux__
    const uint8_t *found = memrchr(floor, byte, at - floor);
    return found ? found + 1 : floor;
#else
    while (at > floor && at[-1] != byte) at--;
    return at;
#endif
}

#endif
