/* An ELF file: its symbols and lines, and its code, unwind and exception tables as planners read
 * them. */
#include "recorder.h"

#include <fcntl.h>
#include <unistd.h>

#include "binary/code.h"
#include "binary/program.h"
#include "binary/symbols.h"
#include "recorder/plans.h"
#include "recorder/server.h"

#define MAX_FUNCTIONS 20u

static void look_up_functions(const char *path)
{
	struct cw_code *code = cw_code_open(open(path, O_RDONLY), path, NULL);
	struct cw_symbols *symbols =
		cw_symbols_open(open(path, O_RDONLY), path, cw_cursor_of(NULL, 0), NULL);
	cw_source_frames frames = { 0 };

	for (size_t i = 0; code && symbols && i < CW_MIN(code->functions.count, MAX_FUNCTIONS);
	     i++) {
		const struct cw_code_function *function = &code->functions.items[i];

		cw_symbols_find(symbols, function->start + (function->end - function->start) / 2,
		                &frames);
		assert(frames.count);
		cw_source_frames_clear(&frames);
	}
	cw_vec_free(&frames);
	if (symbols)
		cw_symbols_close(symbols);
	if (code)
		cw_code_close(code);
}

/* As the runtime does, over this recorder's own socket. */
static void ask_for_plan(struct cw_recorder *recorder, const char *path)
{
	struct cw_request request = { .version = CW_ARENA_VERSION,
		                      .kind = CW_REQUEST_PLAN,
		                      .module = 1,
		                      .is_executable = true };
	struct sockaddr_un address;
	socklen_t length = cw_handshake_address(recorder->session.run_value, &address);
	int client = socket(AF_UNIX, SOCK_SEQPACKET, 0), fd = open(path, O_RDONLY);

	memcpy(request.token, cw_run_token(recorder->session.run_value), CW_TOKEN_CHARS);
	if (connect(client, (struct sockaddr *)&address, length) ||
	    cw_handshake_send(client, &request, sizeof(request), fd))
		abort();
	cw_server_wait(recorder->server, CW_NS_PER_S);
	cw_plans_answer(recorder);
	close(client);
	close(fd);
}

void fuzz_binary(struct cw_cursor in)
{
	static char *const command[] = { "program", NULL };
	static struct cw_run_options options = { command, .settings.max_counters = 1 << 16,
		                                 .functions = { .traces = true,
		                                                .min_instructions = 1 } };
	uint64_t choice = cw_hash_bytes(in.at, cw_cursor_left(&in));
	const char *path = fuzz_file("./module", in);
	struct cw_error error;

	if (!options.function_selection &&
	    (cw_decoder_load(&error) ||
	     !(options.function_selection = cw_function_selection_new(&options.functions, &error))))
		abort();
	options.settings.plan_kind = 1 + choice % (CW_NR_PLAN_KINDS - 1);
	options.settings.coverage = choice >> 8 & 3 ? CW_COUNTING_BLOCKS : CW_COUNTING_FUNCTIONS;
	cw_program_obstacle(path);
	look_up_functions(path);

	struct cw_recorder *recorder = fuzz_recorder_begin(&options);

	ask_for_plan(recorder, path);
	fuzz_recorder_end(recorder);
}
