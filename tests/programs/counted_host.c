/* Loads counted.c, built as a library, three times while a thread that will use it is running. */
#include <dlfcn.h>
#include <pthread.h>

static pthread_barrier_t turn;
static void *(*work)(void *);

static void *help(void *unused)
{
	for (int i = 0; i < 3; i++) {
		pthread_barrier_wait(&turn);
		work((void *)100000);
		pthread_barrier_wait(&turn);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_barrier_init(&turn, NULL, 2);
	pthread_create(&thread, NULL, help, NULL);
	for (int i = 0; i < 3; i++) {
		void *library = dlopen(argv[1], RTLD_NOW);

		work = (void *(*)(void *))dlsym(library, "work");
		pthread_barrier_wait(&turn);
		work((void *)100000);
		pthread_barrier_wait(&turn);
		dlclose(library);
	}
	return pthread_join(thread, NULL);
}
