/* The SQLite layouts of AMD's profilers. Each query gives a table as table.h knows them. */
#pragma once

struct cw_query {
	/* It is run if that table has rows. In both, @ stands for the suffix of a run's tables. */
	const char *table, *sql;
};

/* Each list ends with a NULL table. */
extern const struct cw_query cw_rocpd3_queries[], cw_rocpd2_queries[], cw_rocprof_queries[];
/* Empty stand-ins for the tables that queries join and a file may lack. Ends with a NULL table. */
extern const struct cw_query cw_stand_in_tables[];
