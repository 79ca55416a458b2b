#include "trace/experiments.h"

uint32_t cw_experiments_candidate(struct cw_experiments *experiments, const char *name)
{
	uint32_t id = (uint32_t)cw_map_get(&experiments->candidate_ids, (uintptr_t)name);

	if (id)
		return id;
	id = (uint32_t)CW_MAX(experiments->candidates.count, 1);
	*cw_vec_at(&experiments->candidates, id) = (struct cw_candidate){ name, "" };
	cw_map_put(&experiments->candidate_ids, (uintptr_t)name, id);
	return id;
}

void cw_experiments_add(struct cw_experiments *experiments, struct cw_experiment experiment)
{
	experiment.first_measure = (uint32_t)experiments->measures.count;
	experiment.nr_measures = 0;
	cw_vec_push(&experiments->list, experiment);
}

void cw_experiments_measure(struct cw_experiments *experiments, struct cw_measure measure)
{
	cw_vec_push(&experiments->measures, measure);
	cw_vec_last(&experiments->list)->nr_measures++;
}

void cw_experiments_free(struct cw_experiments *experiments)
{
	cw_vec_free(&experiments->list);
	cw_vec_free(&experiments->measures);
	cw_vec_free(&experiments->candidates);
	cw_map_free(&experiments->candidate_ids);
}
