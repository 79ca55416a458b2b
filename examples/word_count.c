/*
 * Counts the words of each batch of text, while a second thread takes its checksum. A profile
 * puts checksum() first; `causeway causal` shows that only find_word() is worth the work.
 * -DFIXED builds it with that function made faster. Usage: word_count SECONDS
 */
#include <causeway.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WORD_BYTES = 8, NR_WORDS = 16384, VOCABULARY = 240, TABLE_SLOTS = 4096 };

static char text[NR_WORDS * WORD_BYTES];
static struct entry {
	uint64_t word, count;
} table[TABLE_SLOTS];
static pthread_barrier_t batch_is_done;
static _Atomic uint32_t last_checksum;

static __attribute__((noinline)) uint32_t checksum(void)
{
	uint32_t sum = ~0u;

	for (size_t i = 0; i < sizeof(text); i++) {
		sum ^= (uint8_t)text[i];
		for (int bit = 0; bit < 8; bit++)
			sum = sum >> 1 ^ (0xedb88320 & -(sum & 1));
	}
	return ~sum;
}

static __attribute__((noinline)) uint64_t read_word(const char *at)
{
	uint64_t word = 0;

	for (; *at != ' '; at++)
		word = (word * 131 + (uint8_t)(*at | 0x20)) % 1000000007;
	return word + 1;
}

static __attribute__((noinline)) struct entry *find_word(uint64_t word)
{
#ifdef FIXED
	size_t slot = word % TABLE_SLOTS;
#else
	size_t slot = 0;
#endif

	while (table[slot].word && table[slot].word != word)
		slot = (slot + 1) % TABLE_SLOTS;
	table[slot].word = word;
	return &table[slot];
}

static void *take_checksums(void *unused)
{
	for (;; pthread_barrier_wait(&batch_is_done))
		last_checksum = checksum();
	return unused;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	double start = now(), seconds = argc > 1 ? strtod(argv[1], NULL) : 10;
	pthread_t thread;
	long nr_batches = 0;

	for (uint32_t i = 0, state = 1; i < NR_WORDS; i++) {
		char word[WORD_BYTES + 1];

		state = state * 1664525 + 1013904223;
		snprintf(word, sizeof(word), "Word%03u ", (state >> 16) % VOCABULARY);
		memcpy(text + (size_t)i * WORD_BYTES, word, WORD_BYTES);
	}
	pthread_barrier_init(&batch_is_done, NULL, 2);
	pthread_create(&thread, NULL, take_checksums, NULL);
	for (; now() < start + seconds; nr_batches++) {
		for (size_t at = 0; at < sizeof(text); at += WORD_BYTES)
			find_word(read_word(text + at))->count++;
		pthread_barrier_wait(&batch_is_done);
		cw_progress("batch");
	}
	printf("%.3f ms a batch\n", 1000 * (now() - start) / (double)nr_batches);
	return 0;
}
