// A 64-bit checksum that tells datasets and runs apart. Journals store it, so it must never change.
#ifndef GFOLD_CORE_HASH_H
#define GFOLD_CORE_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t gfold_hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U + 1;
    return hash ^ (hash >> 29U);
}

// Continues `hash`; start from 0. The result depends on how the bytes are split between calls.
static inline uint64_t gfold_hash(uint64_t hash, const void *data, size_t bytes) {
    const unsigned char *next = data;
    size_t left = bytes;
    uint64_t word = 0;
    for (; left >= sizeof word; left -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = gfold_hash_word(hash, word);
    }
    for (word = 0; left > 0; left--) {
        word = word << 8U | next[left - 1];
    }
    return gfold_hash_word(gfold_hash_word(hash, word), bytes);
}

static inline uint64_t gfold_hash_text(uint64_t hash, const char *text) {
    return gfold_hash(hash, text, strlen(text));
}

#endif
