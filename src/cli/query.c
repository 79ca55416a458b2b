#include <unistd.h>

#include "cli/commands.h"
#include "cli/input.h"
#include "sql/sql.h"

static int run_query(const struct cw_settings *settings, const struct cw_arguments *arguments,
                     struct cw_error *error)
{
	char *const *operands = arguments->operands.items;
	size_t count = arguments->operands.count;
	struct cw_opened_input input;

	if (!count || count > 2 || (count == 1 && !access(operands[0], F_OK)))
		return cw_fail(error,
		               "query takes an input, then SQL in quotes; --schema lists the "
		               "tables");
	if (settings->sql.memory_bytes < CW_SQL_LEAST_MEMORY_BYTES)
		return cw_fail(error, "--memory: expected at least %uM",
		               CW_SQL_LEAST_MEMORY_BYTES >> 20);

	struct cw_sql_request request = { operands[count - 1],
		                          settings->json ? CW_ROWS_JSON : settings->sql.format,
		                          settings->sql.memory_bytes };
	int result = cw_input_open(&input, count == 2 ? operands[0] : NULL, settings, error);

	if (result)
		return result;
	result = cw_sql_query(&input.selection, &request, stdout, error);
	if (!result)
		cw_input_warn_of_losses(&input.trace);
	cw_input_close(&input);
	return result;
}

int cw_command_query(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	struct cw_error error;
	int result = 0;

	if (settings->sql.schema)
		cw_sql_print_schema(stdout);
	else
		result = run_query(settings, arguments, &error);
	if (!result && (fflush(stdout) || ferror(stdout)))
		result = cw_fail_errno(&error, "cannot write the rows");
	return result ? cw_exit_with(&error) : 0;
}
