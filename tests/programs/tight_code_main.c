#include <stdio.h>

void one_byte(void);
int slide(long), classify(int), call_from_stack(void (*)(void));
int loop_in_head(int), computed(long), with_data(void);

int main(void)
{
	for (int i = 0; i < 3; i++)
		printf("%d %d %d\n", slide(i), classify(i - 1), computed(i));
	printf("%d %d %x\n", call_from_stack(one_byte), loop_in_head(10), with_data());
	return 0;
}
