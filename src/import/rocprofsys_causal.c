/* rocprof-sys's causal/experiments.json. */
#include "base/text.h"
#include "import/causal.h"
#include "import/formats.h"

struct place {
	const char *function, *line; /* the latter as "file:line" */
};

struct point {
	const char *name;
	int64_t visits, arrivals, departures;
};

typedef CW_VEC(struct point) point_vec;

static const char *scan_text(struct cw_causal_reader *reader, struct cw_scanner *scanner)
{
	return cw_builder_text(reader->builder, cw_scan_scalar(scanner));
}

static uint64_t scan_count(struct cw_scanner *scanner, int64_t most)
{
	int64_t value = cw_scan_scaled(scanner, 0);

	if (value < 0 || value > most)
		cw_scan_fail(scanner, "%.*s is out of range", CW_SLICE_EXCERPT(scanner->key));
	return (uint64_t)value;
}

static struct place scan_place(struct cw_causal_reader *reader, struct cw_scanner *scanner)
{
	struct place place = { "" };
	const char *file = "", *mangled = "";
	int64_t line = 0;

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "dfunc"))
			place.function = scan_text(reader, scanner);
		else if (cw_scan_key_is(scanner, "func"))
			mangled = scan_text(reader, scanner);
		else if (cw_scan_key_is(scanner, "file"))
			file = scan_text(reader, scanner);
		else if (cw_scan_key_is(scanner, "line"))
			line = cw_scan_integer_or(scanner, 0);
		else
			cw_scan_skip(scanner);
	}

	char *text = cw_format("%s:%u", file, (unsigned)line);

	place.function = *place.function ? place.function : mangled;
	place.line = *file ? cw_builder_text(reader->builder, cw_slice_of(text)) : place.function;
	free(text);
	return place;
}

/* Only a function has a symbol's address. */
static const char *scan_selection(struct cw_causal_reader *reader, struct cw_scanner *scanner)
{
	struct place place = { 0 };
	bool is_function = false;

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "symbol_address"))
			is_function = cw_scan_integer_or(scanner, 1);
		else if (cw_scan_key_is(scanner, "info"))
			place = scan_place(reader, scanner);
		else
			cw_scan_skip(scanner);
	}
	return is_function ? place.function : place.line;
}

static struct point scan_point(struct cw_causal_reader *reader, struct cw_scanner *scanner)
{
	struct point point = { cw_builder_text(reader->builder, cw_slice_of("")) };

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "name"))
			point.name = scan_text(reader, scanner);
		else if (cw_scan_key_is(scanner, "delta"))
			point.visits = (int64_t)scan_count(scanner, INT64_MAX);
		else if (cw_scan_key_is(scanner, "arrival"))
			point.arrivals = (int64_t)scan_count(scanner, INT64_MAX);
		else if (cw_scan_key_is(scanner, "departure"))
			point.departures = (int64_t)scan_count(scanner, INT64_MAX);
		else
			cw_scan_skip(scanner);
	}
	return point;
}

static void add_points(struct cw_causal_reader *reader, const point_vec *points)
{
	cw_vec_each(point, points) {
		if (point->visits || !point->arrivals)
			cw_causal_throughput(reader, point->name, (uint64_t)point->visits);
		/* It has only the change in those in flight, which its own .coz takes as this. */
		if (point->arrivals)
			cw_causal_latency(reader, point->name, (uint64_t)point->arrivals,
			                  (uint64_t)CW_MAX(point->arrivals - point->departures, 1));
	}
}

static void scan_experiment(struct cw_causal_reader *reader, struct cw_scanner *scanner)
{
	struct cw_experiment experiment = { 0 };
	const char *name = NULL;
	uint64_t duration_ns = 0;
	point_vec points = { 0 };

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "virtual_speedup")) {
			experiment.speedup = (uint32_t)scan_count(scanner, 100);
		} else if (cw_scan_key_is(scanner, "duration")) {
			duration_ns = scan_count(scanner, INT64_MAX);
		} else if (cw_scan_key_is(scanner, "total_delay")) {
			experiment.delay_ns = scan_count(scanner, INT64_MAX);
		} else if (cw_scan_key_is(scanner, "selected")) {
			experiment.hits = scan_count(scanner, INT64_MAX);
		} else if (cw_scan_key_is(scanner, "selection")) {
			name = scan_selection(reader, scanner);
		} else if (cw_scan_key_is(scanner, "progress_points")) {
			cw_scan_each_item(scanner)
				cw_vec_push(&points, scan_point(reader, scanner));
		} else {
			cw_scan_skip(scanner);
		}
	}
	experiment.elapsed_ns = duration_ns + experiment.delay_ns;
	if (!scanner->has_stopped && (!name || !*name || !duration_ns)) {
		cw_builder_skip(reader->builder, scanner->stream->line + 1,
		                "the experiment that ends there lacks a selection or a duration");
	} else if (!scanner->has_stopped) {
		cw_causal_experiment(reader, name, experiment);
		add_points(reader, &points);
	}
	cw_vec_free(&points);
}

static void scan_samples(struct cw_causal_reader *reader, struct cw_scanner *scanner)
{
	struct place place = { 0 };
	uint64_t count = 0;

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "count"))
			count = scan_count(scanner, INT64_MAX);
		else if (cw_scan_key_is(scanner, "info"))
			place = scan_place(reader, scanner);
		else
			cw_scan_skip(scanner);
	}
	if (place.line && *place.line && !scanner->has_stopped)
		cw_causal_samples(reader, place.line, *place.function ? place.function : NULL,
		                  count);
}

static void scan_run(struct cw_causal_reader *reader, struct cw_scanner *scanner)
{
	cw_causal_begin_run(reader);
	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "experiments")) {
			cw_scan_each_item(scanner)
				scan_experiment(reader, scanner);
		} else if (cw_scan_key_is(scanner, "samples")) {
			cw_scan_each_item(scanner)
				scan_samples(reader, scanner);
		} else if (cw_scan_key_is(scanner, "runtime")) {
			reader->runtime_ns = scan_count(scanner, INT64_MAX);
		} else {
			cw_scan_skip(scanner);
		}
	}
}

void cw_read_rocprofsys_causal(struct cw_builder *builder, struct cw_scanner *scanner)
{
	struct cw_causal_reader reader = cw_causal_reader_of(builder);

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "records")) {
			cw_scan_each_item(scanner)
				scan_run(&reader, scanner);
		} else {
			cw_scan_skip(scanner);
		}
	}
	if (!reader.is_in_run)
		cw_causal_begin_run(&reader);
	cw_causal_end_run(&reader);
}
