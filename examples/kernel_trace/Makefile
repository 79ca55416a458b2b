# Outside Causeway's tree: make CAUSEWAY=/where/it/is/installed
CAUSEWAY ?= ../..
CFLAGS ?= -O2 -g -Wall -Wextra -Wno-unused-parameter

kernel_trace.so: kernel_trace.c output.c output.h
	$(CC) $(CFLAGS) -I$(CAUSEWAY)/include -shared -fPIC -fvisibility=hidden -pthread \
		$(filter %.c,$^) -o $@
