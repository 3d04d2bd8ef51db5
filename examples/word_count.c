/*
 * Counts the words of a long made-up text, and prints the most common ones.
 *
 * It has a performance bug for a profiler to find. The time goes to one line of `find_entry`,
 * which the compiler inlines, and the cause is in `hash_word`.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	TEXT_WORDS = 1500000,
	VOCABULARY = 30000,
	BUCKETS = 1 << 16,
	WORD_SIZE = 16,
};

/* Padded with zeros, so that two words compare as blocks of memory. */
struct word {
	char letters[WORD_SIZE];
};

struct entry {
	struct word word;
	long count;
	struct entry *next;
};

struct table {
	struct entry *buckets[BUCKETS];
	struct entry entries[VOCABULARY];
	size_t entry_count;
};

/* The bug: sums of letters fill a few hundred of the buckets. Try `hash * 31 + *letter`. */
static unsigned hash_word(const struct word *word)
{
	unsigned hash = 0;
	for (const char *letter = word->letters; *letter; letter++)
		hash = hash + *letter;
	return hash;
}

static struct entry *find_entry(struct entry *entry, const struct word *word)
{
	while (entry && memcmp(&entry->word, word, sizeof(*word)) != 0)
		entry = entry->next;
	return entry;
}

static void count_word(struct table *table, const struct word *word)
{
	struct entry **bucket = &table->buckets[hash_word(word) % BUCKETS];
	struct entry *entry = find_entry(*bucket, word);
	if (!entry) {
		entry = &table->entries[table->entry_count++];
		*entry = (struct entry){.word = *word, .next = *bucket};
		*bucket = entry;
	}
	entry->count++;
}

static void count_words(struct table *table, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, " ");
		struct word word = {0};
		memcpy(word.letters, text, length);
		count_word(table, &word);
		text += length + 1;
	}
}

static uint32_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return *state >> 32;
}

/* Writes the word of that rank and a space, and returns their end. */
static char *spell_word(char *end, uint32_t rank)
{
	static const char consonants[] = "tnsrlmdkpv", vowels[] = "aeiou";
	do {
		*end++ = consonants[rank % 10];
		*end++ = vowels[rank / 10 % 5];
		rank /= 50;
	} while (rank);
	*end++ = ' ';
	return end;
}

/* As in real text, words of a low rank are the shortest and the most common. */
static void write_text(char *text)
{
	uint64_t state = 1;
	for (int i = 0; i < TEXT_WORDS; i++) {
		uint32_t rarest = next_random(&state) % VOCABULARY;
		text = spell_word(text, next_random(&state) % (rarest + 1));
	}
	*text = '\0';
}

static int by_falling_count(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return (a->count < b->count) - (a->count > b->count);
}

static void print_most_common(struct table *table)
{
	qsort(table->entries, table->entry_count, sizeof(struct entry), by_falling_count);
	printf("%d words, %zu distinct. The most common:", TEXT_WORDS, table->entry_count);
	for (int i = 0; i < 3; i++)
		printf(" %s (%ld)", table->entries[i].word.letters, table->entries[i].count);
	putchar('\n');
}

int main(void)
{
	static char text[TEXT_WORDS * WORD_SIZE];
	static struct table table;
	write_text(text);
	count_words(&table, text);
	print_most_common(&table);
	return 0;
}
