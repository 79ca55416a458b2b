/* -avail: lists of settings, components, counters and keys. */
#include "commands/avail.h"

#include "base/text.h"
#include "commands/commands.h"
#include "outputs/metadata.h"
#include "outputs/profile.h"
#include "outputs/table.h"
#include "settings/path_keys.h"

static const struct cw_flag flags[] = {
	{ "-S --print-settings --settings", NULL, NULL,
	  "List the settings, as is done by default." },
	{ "-C --print-components --components", NULL, NULL, "List the components." },
	{ "-H --print-hw-counters --hw-counters", NULL, NULL, "List the hardware counters." },
	{ "-a --all", NULL, NULL, "All three, with all their columns." },
	{ "--advanced", NULL, NULL,
	  "Also the settings that have no counterpart, with the nearest way." },
	{ "--list-categories", "", NULL, "List the categories." },
	{ "--list-keys", NULL, NULL, "List the keys of output paths." },
	{ "--expand-keys", NULL, NULL, "Show what the keys come to." },
	{ "-A --available", NULL, NULL, "Only what has a counterpart." },
	{ "-r --filter", "REGEX...", NULL,
	  "Only rows that match. One that begins with ~ leaves rows out." },
	{ "-R --category-filter", "REGEX...", NULL, "The same for their categories." },
	{ "-i --ignore-case", NULL, NULL, "In those patterns." },
	{ "--alphabetical", NULL, NULL, "Sort the rows." },
	{ "-b --brief", NULL, NULL, "Only the names." },
	{ "-d --description", NULL, NULL, "Add what each is for." },
	{ "-v --value", NULL, NULL, "Add the types of values." },
	{ "-s --string", NULL, NULL, "Add the other names of components." },
	{ "-f --filename", NULL, NULL, "Add the names of their files." },
	{ "-c --categories", "[CATEGORY...]", NULL, "Add the categories, or keep only these." },
	{ "-w --column-width", "N", NULL, "Cut wider cells." },
	{ "-W --max-total-width", "N", NULL, "--column-width cuts cells", .is_unmatched = true },
	{ "-p --hl --highlight", NULL, NULL, "pipe the list through `grep --color`",
	  .is_unmatched = true },
	{ "-G --generate-config", "[FILE]", NULL, "Write the settings as a config file." },
	{ "-F --config-format", "FORMAT...", NULL, "As txt, json or xml." },
	{ "--force", NULL, NULL, "Replace that file." },
	{ "-O --output", "FILE", NULL, "Write the lists there." },
	{ "-t --tag", "NAME", NULL, "What %tag% comes to." },
	{ "-M --markdown", NULL, NULL, "Write Markdown." },
	{ "--csv", NULL, NULL, "Write CSV." },
	{ "--csv-separator", "TEXT", NULL, "In place of its commas." },
	{ 0 },
};

struct column {
	const char *heading;
	const char *flag; /* that adds it; NULL if only --brief takes it away */
};

static int add_filters(struct cw_listing *listing, const char *flag, const char *format,
                       cw_filter_vec *filters, struct cw_error *error)
{
	const cw_text_vec *texts = cw_flag_values(listing->line, flag);

	for (size_t i = 0; texts && i < texts->count; i++) {
		bool excludes = *texts->items[i] == '~';
		char *whole = cw_format("%s%s%s%s",
		                        cw_flag_is_on(listing->line, "--ignore-case") ? "(?i)" : "",
		                        format, texts->items[i] + excludes, *format ? "$" : "");
		struct cw_row_filter filter = { cw_pattern_new(whole, flag, error), excludes };

		free(whole);
		if (!filter.pattern)
			return -EINVAL;
		cw_vec_push(filters, filter);
	}
	return 0;
}

static bool passes(const cw_filter_vec *filters, const char *const *texts, size_t count)
{
	bool is_restricted = false, is_chosen = false;

	cw_vec_each(filter, filters) {
		bool matches = false;

		for (size_t i = 0; i < count; i++)
			matches |= cw_pattern_finds(filter->pattern, texts[i], strlen(texts[i]));
		if (matches && filter->excludes)
			return false;
		is_restricted |= !filter->excludes;
		is_chosen |= matches;
	}
	return is_chosen || !is_restricted;
}

static bool shows(const struct cw_listing *listing, const char *kind, const char *name,
                  const char *category)
{
	/* Whatever is not timemory's is also in the category of the tool's own name. */
	const char *owner = strcmp(category, "timemory") ? cw_spelling->package : category;
	char *categories[] = { cw_format("%s::%s", kind, category),
		               cw_format("%s::%s", kind, owner) };
	bool result =
		passes(&listing->names, &name, 1) &&
		passes(&listing->categories, (const char *const *)categories, CW_COUNT(categories));

	free(categories[0]);
	free(categories[1]);
	return result;
}

static int compare_settings(const void *left, const void *right)
{
	return strcmp(((const struct cw_compat_setting *)left)->name,
	              ((const struct cw_compat_setting *)right)->name);
}

cw_setting_vec cw_listed_settings(const struct cw_listing *listing)
{
	const struct cw_command_line *line = listing->line;
	bool shows_unmatched = !cw_flag_is_on(line, "--available") &&
	                       (cw_flag_is_on(line, "--advanced") || cw_flag_is_on(line, "--all") ||
	                        listing->names.count);
	cw_setting_vec settings = { 0 };

	for (size_t i = 0; i < CW_NR_COMPAT_SETTINGS; i++) {
		const struct cw_compat_setting *setting = &cw_compat_settings[i];
		char *name = cw_format("%s%s", cw_spelling->prefix, setting->name);

		if ((shows_unmatched || !setting->is_unmatched) &&
		    shows(listing, "settings", name, setting->category))
			cw_vec_push(&settings, *setting);
		free(name);
	}
	if (cw_flag_is_on(line, "--alphabetical"))
		cw_vec_sort(&settings, compare_settings);
	return settings;
}

static bool has_column(const struct cw_command_line *line, const struct column *column)
{
	if (!column->flag)
		return !cw_flag_is_on(line, "--brief");
	if (!strcmp(column->flag, "--categories") && cw_flag_values(line, column->flag))
		return !cw_flag_is_on(line, "--brief");
	return cw_flag_is_on(line, column->flag) || cw_flag_is_on(line, "--all");
}

/* Cells of NULL give the headings. The first column is always there. */
static void add_row(struct cw_listing *listing, const struct column *columns,
                    const char *const *cells)
{
	struct cw_text_table *table = &listing->table;

	table->nr_columns = 0;
	for (size_t i = 0; columns[i].heading; i++) {
		const char *tick =
			!i && cells && table->style == CW_TABLE_MARKDOWN && **cells == '%' ? "`"
											   : "";

		if (i && !has_column(listing->line, &columns[i]))
			continue;
		cw_text_table_add(table, "%s%s%s", tick, cells ? cells[i] : columns[i].heading,
		                  tick);
		table->nr_columns++;
	}
}

static void list_settings(struct cw_listing *listing, FILE *out)
{
	static const struct column columns[] = {
		{ "ENVIRONMENT VARIABLE" },       { "VALUE" },
		{ "DATA TYPE", "--value" },       { "DESCRIPTION", "--description" },
		{ "CATEGORIES", "--categories" }, { 0 }
	};
	cw_setting_vec settings = cw_listed_settings(listing);

	add_row(listing, columns, NULL);
	cw_vec_each(setting, &settings) {
		const char *value = cw_compat_value(setting);
		char *name = cw_format("%s%s", cw_spelling->prefix, setting->name);
		char *expanded = cw_keys_expand(value, true);
		char *help = cw_format("%s%s", setting->is_unmatched ? "No counterpart: " : "",
		                       setting->help);

		if (cw_flag_is_on(listing->line, "--expand-keys") &&
		    strcmp(setting->name, "TIME_FORMAT") != 0)
			value = expanded;
		add_row(listing, columns,
		        (const char *[]){ name, value, cw_setting_type_name(setting), help,
		                          setting->category });
		free(help);
		free(expanded);
		free(name);
	}
	cw_vec_free(&settings);
	cw_text_table_print(&listing->table, out);
}

static void list_components(struct cw_listing *listing, FILE *out)
{
	static const struct column columns[] = { { "COMPONENT" },
		                                 { "AVAILABLE", "--all" },
		                                 { "VALUE_TYPE", "--value" },
		                                 { "STRING_IDS", "--string" },
		                                 { "FILENAME", "--filename" },
		                                 { "DESCRIPTION", "--description" },
		                                 { "CATEGORY", "--categories" },
		                                 { 0 } };

	add_row(listing, columns, NULL);
	for (const struct cw_component *component = cw_components; component->name; component++) {
		const char *category = component->kind == CW_GRAPH_CALLS ? "timing" : "sampling";

		if (shows(listing, "component", component->name, category))
			add_row(listing, columns,
			        (const char *[]){ component->name, "true",
			                          component->quantity == CW_QUANTITY_PERCENT
			                                  ? "double"
			                                  : "long",
			                          component->other_names, component->name,
			                          component->description, category });
	}
	cw_text_table_print(&listing->table, out);
}

static void list_counters(struct cw_listing *listing, FILE *out)
{
	static const struct column columns[] = { { "HARDWARE COUNTER" },
		                                 { "DEVICE" },
		                                 { "AVAILABLE" },
		                                 { "DESCRIPTION", "--description" },
		                                 { 0 } };

	add_row(listing, columns, NULL);
	cw_text_table_print(&listing->table, out);
	cw_compat_tell("--hw-counters, which lists PAPI's,", CW_SETTING(PAPI_EVENTS)->help);
}

static void list_keys(struct cw_listing *listing, FILE *out)
{
	static const struct column columns[] = {
		{ "KEY" }, { "VALUE", "--expand-keys" }, { "DESCRIPTION" }, { 0 }
	};

	fputs("Output Keys:\n", out);
	add_row(listing, columns, NULL);
	for (const struct cw_path_key *key = cw_path_key_table; key->name; key++) {
		char *value = cw_keys_expand(key->name, false);

		add_row(listing, columns, (const char *[]){ key->name, value, key->help });
		free(value);
	}
	cw_text_table_print(&listing->table, out);
}

static void list_categories(FILE *out)
{
	fputs("Categories:\n    component::sampling\n    component::timing\n    hw_counters::CPU\n",
	      out);
	for (size_t i = 0; i < CW_NR_COMPAT_SETTINGS; i++)
		if (!i ||
		    strcmp(cw_compat_settings[i].category, cw_compat_settings[i - 1].category) != 0)
			fprintf(out, "    settings::%s\n", cw_compat_settings[i].category);
	fprintf(out, "    settings::%s\n", cw_spelling->package);
}

static void print_lists(struct cw_listing *listing, FILE *out)
{
	const struct cw_command_line *line = listing->line;
	bool all = cw_flag_is_on(line, "--all"), has_keys = cw_flag_is_on(line, "--list-keys");
	bool has_components = cw_flag_is_on(line, "--components");
	bool has_counters = cw_flag_is_on(line, "--hw-counters");
	bool has_categories = cw_flag_values(line, "--list-categories");

	if (has_categories)
		list_categories(out);
	if (has_keys)
		list_keys(listing, out);
	if (all || has_components)
		list_components(listing, out);
	if (all || cw_flag_is_on(line, "--settings") ||
	    !(has_keys || has_components || has_counters || has_categories))
		list_settings(listing, out);
	if (all || has_counters)
		list_counters(listing, out);
}

int cw_compat_avail(const char *name, char **words, struct cw_error *error)
{
	static struct cw_command_line line;
	static struct cw_listing listing = { &line };
	static char *command[2];
	struct cw_output_file file;
	uint64_t width = 0;

	line = (struct cw_command_line){ name,
		                         "[OPTIONS]",
		                         "Lists the settings, or writes them as a config file.",
		                         { flags, cw_logging_flags } };
	if (cw_flags_parse(&line, words, error))
		return -EINVAL;
	if (*line.command)
		return cw_fail(error, "%s does not take \"%.200s\"; see `%s --help`", name,
		               *line.command, name);
	*command = (char *)cw_flag_text(&line, "--tag", name);
	cw_keys_begin(command, *command);
	if (cw_compat_load(error) || cw_flag_count(&line, "--column-width", &width, error) ||
	    add_filters(&listing, "--filter", "", &listing.names, error) ||
	    add_filters(&listing, "--category-filter", "", &listing.categories, error) ||
	    add_filters(&listing, "--categories", "(^|::)", &listing.categories, error))
		return -EINVAL;
	cw_flags_tell_unmatched(&line);
	if (cw_flag_values(&line, "--generate-config"))
		return cw_generate_config(&listing, error);
	listing.table =
		(struct cw_text_table){ .style = cw_flag_is_on(&line, "--csv") ? CW_TABLE_CSV
		                                 : cw_flag_is_on(&line, "--markdown")
		                                         ? CW_TABLE_MARKDOWN
		                                         : CW_TABLE_RULED,
		                        .separator = cw_flag_text(&line, "--csv-separator", ","),
		                        .max_cell_width = width };
	if (cw_output_file_open(&file, cw_flag_text(&line, "--output", "-"), error))
		return -EINVAL;
	print_lists(&listing, file.stream);
	return cw_output_file_close(&file, 0, error);
}
