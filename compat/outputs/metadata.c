#include "outputs/metadata.h"

#include <ctype.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "settings/path_keys.h"

const char *cw_setting_type_name(const struct cw_compat_setting *setting)
{
	return setting->type == CW_TYPE_SWITCH ? "bool"
	       : setting->type == CW_TYPE_TEXT ? "string"
	                                       : "double";
}

static void write_value(struct cw_json *json, const char *key, enum cw_compat_type type,
                        const char *text)
{
	if (type == CW_TYPE_SWITCH)
		cw_json_bool(json, key, *text == 't');
	else if (type == CW_TYPE_TEXT)
		cw_json_text(json, key, text);
	else
		cw_json_real(json, key, strtod(text, NULL));
}

void cw_write_setting_json(struct cw_json *json, const struct cw_compat_setting *setting,
                           bool is_detailed)
{
	char *variable = cw_format("%s%s", cw_spelling->prefix, setting->name);
	char *name = cw_strdup(setting->name);

	for (char *at = name; *at; at++)
		*at = (char)tolower(*at);
	cw_json_open(json, variable, '{');
	cw_json_text(json, "name", name);
	write_value(json, "value", setting->type, cw_compat_value(setting));
	if (is_detailed) {
		write_value(json, "initial", setting->type, setting->fallback);
		cw_json_text(json, "environ", variable);
		cw_json_text(json, "data_type", cw_setting_type_name(setting));
		cw_json_text(json, "description", setting->help);
		cw_json_bool(json, "enabled", !setting->is_unmatched);
		cw_json_bool(json, "environ_updated", setting->origin >= CW_FROM_ENVIRONMENT);
		cw_json_bool(json, "config_updated", setting->origin == CW_FROM_FILE);
		cw_json_open(json, "categories", '[');
		cw_json_text(json, NULL, setting->category);
		cw_json_close(json, ']');
	}
	cw_json_close(json, '}');
	free(name);
	free(variable);
}

/* A new string. */
static char *cpu_field(const char *text, const char *label)
{
	const char *line = strstr(text, label), *colon = line ? strstr(line, ": ") : NULL;

	return colon ? cw_strndup(colon + 2, strcspn(colon + 2, "\n")) : cw_strdup("");
}

static void write_processor(struct cw_json *json)
{
	char text[8192] = "";

	cw_file_read_text(text, sizeof(text), "/proc/cpuinfo");

	char *fields[] = { cpu_field(text, "model name"), cpu_field(text, "vendor_id"),
		           cpu_field(text, "cpu MHz"), cpu_field(text, "cpu cores"),
		           cpu_field(text, "\nflags") };
	cw_text_vec features = cw_compat_split(fields[4], " ");

	cw_json_text(json, "CPU_MODEL", fields[0]);
	cw_json_text(json, "CPU_VENDOR", fields[1]);
	cw_json_int(json, "CPU_FREQUENCY", strtol(fields[2], NULL, 10));
	cw_json_int(json, "HW_PHYSICAL_CPU", strtol(fields[3], NULL, 10));
	cw_json_int(json, "HW_CONCURRENCY", sysconf(_SC_NPROCESSORS_ONLN));
	cw_json_int(json, "HW_L1_CACHE_SIZE", sysconf(_SC_LEVEL1_DCACHE_SIZE));
	cw_json_int(json, "HW_L2_CACHE_SIZE", sysconf(_SC_LEVEL2_CACHE_SIZE));
	cw_json_int(json, "HW_L3_CACHE_SIZE", sysconf(_SC_LEVEL3_CACHE_SIZE));
	cw_json_open(json, "CPU_FEATURES", '[');
	cw_vec_each(feature, &features)
		cw_json_text(json, NULL, *feature);
	cw_json_close(json, ']');
	cw_text_vec_free(&features);
	for (size_t i = 0; i < CW_COUNT(fields); i++)
		free(fields[i]);
}

static void write_info(struct cw_json *json, const struct cw_trace *trace, const char *recording)
{
	static const char *const variables[] = { "PWD", "USER", "HOME", "SHELL" };
	struct tm local;
	char text[32];

	cw_json_open(json, "info", '{');
	cw_json_text(json, "CAUSEWAY_VERSION", CW_VERSION);
	cw_json_text(json, "CAUSEWAY_RECORDING", recording);
	cw_json_text(json, "COMMAND_LINE",
	             *CW_TEXT(COMMAND_LINE) ? CW_TEXT(COMMAND_LINE) : trace->command);
	cw_json_text(json, "HOSTNAME", trace->host);
	strftime(text, sizeof(text), "%H:%M", localtime_r(&cw_path_keys.launch_time, &local));
	cw_json_text(json, "LAUNCH_TIME", text);
	strftime(text, sizeof(text), "%D", &local);
	cw_json_text(json, "LAUNCH_DATE", text);
	for (size_t i = 0; i < CW_COUNT(variables); i++)
		cw_json_text(json, variables[i], getenv(variables[i]) ? getenv(variables[i]) : "");
	write_processor(json);
	cw_json_open(json, "memory_maps_files", '[');
	for (size_t id = 1; id < trace->modules.count; id++)
		cw_json_text(json, NULL, trace->modules.items[id].path);
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

static void write_outputs(struct cw_json *json, const struct cw_files *files)
{
	static const char *const kinds[][2] = {
		{ "text", ".txt" }, { "json", ".json" }, { "protobuf", ".proto" }, { "coz", ".coz" }
	};

	cw_json_open(json, "output", '{');
	for (size_t i = 0; i < CW_COUNT(kinds); i++) {
		cw_json_open(json, kinds[i][0], '[');
		cw_vec_each(path, &files->written) {
			const char *name = cw_text_basename(*path);

			if (!cw_text_ends_with(name, kinds[i][1]))
				continue;
			cw_json_open(json, NULL, '{');
			cw_json_bytes(json, "key", name, strcspn(name, "-."));
			cw_json_open(json, "value", '[');
			cw_json_text(json, NULL, *path);
			cw_json_close(json, ']');
			cw_json_close(json, '}');
		}
		cw_json_close(json, ']');
	}
	cw_json_close(json, '}');
}

/* Only what bears on speed, since the rest may hold secrets and these files get passed around. */
static void write_environment(struct cw_json *json)
{
	const char *const prefixes[] = {
		cw_spelling->prefix, "OMP_",  "GOMP_",           "KMP_", "HIP_", "HSA_", "ROCR_",
		"CUDA_VISIBLE_",     "PATH=", "LD_LIBRARY_PATH="
	};

	cw_json_open(json, "environment", '[');
	for (char **entry = environ; *entry; entry++) {
		const char *equals = strchr(*entry, '=');

		for (size_t i = 0; equals && i < CW_COUNT(prefixes); i++) {
			if (!cw_text_starts_with(*entry, prefixes[i]))
				continue;
			cw_json_open(json, NULL, '{');
			cw_json_bytes(json, "key", *entry, (size_t)(equals - *entry));
			cw_json_text(json, "value", equals + 1);
			cw_json_close(json, '}');
		}
	}
	cw_json_close(json, ']');
}

void cw_write_metadata(struct cw_files *files, const struct cw_trace *trace, const char *recording,
                       int suffix)
{
	struct cw_json json = { cw_files_open(files, cw_output_path("metadata", suffix, ".json")),
		                .break_depth = 4 };

	if (!json.out)
		return;
	cw_json_open(&json, NULL, '{');
	cw_json_open(&json, cw_spelling->package, '{');
	cw_json_open(&json, "metadata", '{');
	write_info(&json, trace, recording);
	write_outputs(&json, files);
	write_environment(&json);
	cw_json_open(&json, "settings", '{');
	for (size_t i = 0; i < CW_NR_COMPAT_SETTINGS; i++)
		cw_write_setting_json(&json, &cw_compat_settings[i], true);
	while (json.depth)
		cw_json_close(&json, '}');
	cw_files_close(files, 0, NULL);
}
