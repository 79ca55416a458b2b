#include "export/mpi_report.h"

#include "base/text.h"
#include "export/labels.h"

const char *cw_mpi_wait_kind_name(enum cw_mpi_wait_kind kind)
{
	static const char *const names[CW_NR_MPI_WAIT_KINDS] = { "late sender", "late receiver",
		                                                 "late arrival" };

	return names[kind];
}

static bool has_several_ranks(const struct cw_trace *trace)
{
	int32_t seen = -1;

	cw_vec_each(process, &trace->processes) {
		if (seen >= 0 && process->rank >= 0 && process->rank != seen)
			return true;
		seen = CW_MAX(seen, process->rank);
	}
	return false;
}

/* Nothing in the process can tell, but its samples do. */
static void note_static_library(struct cw_trace *trace)
{
	cw_vec_each(function, &trace->functions)
		if (cw_text_starts_with(function->name + (*function->name == 'P'), "MPI_Init") &&
		    !cw_trace_has_category(trace, CW_CATEGORY_MPI) &&
		    !strstr(trace->modules.items[function->module].path, ".so"))
			cw_trace_problem(trace, false,
			                 "MPI calls are not traced, since the library is linked "
			                 "statically: link the program with the shared one");
}

static int compute(void **state, const struct cw_profile *profile, struct cw_error *error)
{
	const struct cw_trace *trace = profile->selection->trace;

	note_static_library(profile->selection->trace);
	if (!has_several_ranks(trace))
		return 0;

	struct cw_mpi_report *job = *state = cw_new(struct cw_mpi_report);

	cw_vec_each(fact, &trace->facts)
		if (!job->library && !strcmp(fact->key, CW_FACT_MPI_LIBRARY))
			job->library = fact->text;
	cw_ranks_compute(&job->ranks, profile->selection);

	int result =
		job->library ? cw_mpi_waits_compute(&job->waits, profile->selection, error) : 0;

	return cw_team_agree(trace->team, result, error);
}

static void free_state(void *state)
{
	struct cw_mpi_report *job = state;

	cw_ranks_free(&job->ranks);
	cw_mpi_waits_free(&job->waits);
	free(job);
}

static void write_spreads(struct cw_json *json, const struct cw_trace *trace,
                          const struct cw_ranks *ranks, bool of_spans)
{
	cw_json_open(json, of_spans ? "spans" : "functions", '[');
	cw_vec_each(spread, of_spans ? &ranks->spans : &ranks->functions) {
		cw_json_open(json, NULL, '{');
		if (of_spans) {
			cw_json_text(json, "name", trace->names.items[spread->id].text);
			cw_json_text(json, "category",
			             cw_category_name(trace->names.items[spread->id].category));
		} else {
			cw_json_text(json, "name", trace->functions.items[spread->id].name);
			cw_json_text(json, "module", cw_function_module(trace, spread->id));
		}
		cw_json_uint(json, "min_ns", spread->min_ns);
		cw_json_uint(json, "mean_ns", spread->total_ns / ranks->numbers.count);
		cw_json_uint(json, "max_ns", spread->max_ns);
		cw_json_int(json, "min_rank", spread->min_rank);
		cw_json_int(json, "max_rank", spread->max_rank);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_path(struct cw_json *json, const struct cw_trace *trace, uint32_t stack)
{
	const struct cw_frame *caller = trace->frames.items;
	cw_u32_vec frames = { 0 };

	cw_stack_frames(trace, stack, &frames);
	cw_json_open(json, "path", '[');
	cw_vec_each(frame, &frames) {
		caller = &trace->frames.items[*frame];
		cw_json_text(json, NULL, trace->functions.items[caller->function].name);
	}
	cw_json_close(json, ']');
	cw_json_text(json, "file", caller->file);
	cw_json_uint(json, "line", caller->line);
	cw_vec_free(&frames);
}

static void write_wait(struct cw_json *json, const struct cw_trace *trace,
                       const struct cw_mpi_wait_total *total)
{
	cw_json_open(json, NULL, '{');
	cw_json_text(json, "kind", cw_mpi_wait_kind_name(total->kind));
	cw_json_text(json, "call", trace->names.items[total->name].text);
	cw_json_text(json, "region", trace->names.items[total->region].text);
	write_path(json, trace, total->stack);
	cw_json_uint(json, "count", total->count);
	cw_json_uint(json, "lost_ns", total->lost_ns);
	cw_json_open(json, "causes", '[');
	cw_vec_each(cause, &total->causes) {
		cw_json_open(json, NULL, '{');
		cw_json_int(json, "rank", cause->rank);
		cw_json_uint(json, "lost_ns", cause->ns);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

static void write_ranks(struct cw_json *json, const struct cw_mpi_report *job)
{
	cw_json_open(json, "ranks", '[');
	for (size_t i = 0; job->library && i < job->ranks.numbers.count; i++) {
		uint32_t rank = job->ranks.numbers.items[i];

		cw_json_open(json, NULL, '{');
		cw_json_uint(json, "rank", rank);
		cw_json_uint(json, "mpi_ns", cw_map_get(&job->ranks.mpi_ns, rank));
		cw_json_uint(json, "waited_ns", cw_map_get(&job->waits.waited_ns, rank));
		cw_json_uint(json, "caused_ns", cw_map_get(&job->waits.caused_ns, rank));
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_clocks(struct cw_json *json, const struct cw_trace *trace)
{
	cw_json_open(json, "clocks", '[');
	cw_vec_each(clock, &trace->clocks) {
		if (!clock->shift_ns && !clock->drift)
			continue;
		cw_json_open(json, NULL, '{');
		cw_json_optional(json, "rank", clock->rank);
		cw_json_text(json, "host", clock->host);
		cw_json_int(json, "shift_ns", clock->shift_ns);
		cw_json_real(json, "drift", clock->drift);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_json(struct cw_json *json, const struct cw_report *report, const void *state)
{
	static const struct cw_mpi_report nothing;
	const struct cw_mpi_report *job = state ? state : &nothing;
	const struct cw_trace *trace = report->profile->selection->trace;

	cw_json_open(json, "across_ranks", '{');
	write_spreads(json, trace, &job->ranks, true);
	write_spreads(json, trace, &job->ranks, false);
	cw_json_close(json, '}');
	cw_json_open(json, "mpi", '{');
	cw_json_text(json, "library", job->library ? job->library : "");
	cw_json_uint(json, "messages", job->waits.nr_messages);
	cw_json_uint(json, "unmatched_messages", job->waits.nr_unmatched);
	cw_json_uint(json, "lost_ns", job->waits.lost_ns);
	write_ranks(json, job);
	cw_json_open(json, "waits", '[');
	cw_vec_each(total, &job->waits.totals)
		write_wait(json, trace, total);
	cw_json_close(json, ']');
	write_clocks(json, trace);
	cw_json_close(json, '}');
}

static void share(const void *state, struct cw_known_results *known)
{
	const struct cw_mpi_report *job = state;

	known->mpi_waits = &job->waits;
	known->ranks = &job->ranks;
}

const struct cw_report_section cw_mpi_section = { compute, cw_mpi_report_text, write_json,
	                                          free_state, share };
