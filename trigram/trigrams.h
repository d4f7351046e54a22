/* The inner loop of indexing, for AVX-512. `find_trigrams` in postings.pyx is the portable form. */
#ifndef TRIGRAM_TRIGRAMS_H
#define TRIGRAM_TRIGRAMS_H

#include "machine.h"

#ifdef __x86_64__
#include <immintrin.h>

#define WIDEN(bytes) _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)(bytes)))

/* Handles the first size / 16 * 16 places, and returns how many trigrams it wrote. */
__attribute__((target("avx512f"))) static inline size_t
wide_trigrams(const uint8_t *text, size_t size, uint32_t *recent, int recent_bits,
              uint32_t stamp, uint32_t *out) {
    const __m512i newline = _mm512_set1_epi32('\n'), factor = _mm512_set1_epi32(0x9E3779B1);
    size_t found = 0;
    for (size_t i = 0; i + 16 <= size; i += 16) {
        __m512i first = WIDEN(text + i), second = WIDEN(text + i + 1);
        __m512i third = _mm512_mask_mov_epi32(WIDEN(text + i + 2),
                                              _mm512_cmpeq_epi32_mask(second, newline), newline);
        __m512i trigrams = _mm512_set1_epi32(stamp) | _mm512_slli_epi32(first, 16) |
                           _mm512_slli_epi32(second, 8) | third;
        __m512i slots = _mm512_srli_epi32(_mm512_mullo_epi32(trigrams, factor), 32 - recent_bits);
        __mmask16 fresh = _mm512_mask_cmpneq_epi32_mask(_mm512_cmpneq_epi32_mask(first, newline),
                                                        _mm512_i32gather_epi32(slots, recent, 4),
                                                        trigrams);
        _mm512_i32scatter_epi32(recent, slots, trigrams, 4);
        _mm512_storeu_si512(out + found, _mm512_maskz_compress_epi32(fresh, trigrams));
        found += __builtin_popcount(fresh);
    }
    return found;
}
#else
#define wide_trigrams(...) 0 /* never called */
#endif

#endif
