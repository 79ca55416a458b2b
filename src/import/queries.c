#include "import/queries.h"

/* clang-format off */

/* rocprofv3's rocpd. A pid or tid is a row's id, and stack_id ties a call to its operations. */
#define JOIN(table, alias, id) \
	" LEFT JOIN \"rocpd_" table "@\" " alias " ON " alias ".id = " id " AND " alias ".guid = X.guid"
#define OWNER "SELECT X.guid AS Guid, P.pid AS Process_Id, E.stack_id AS Correlation_Id, "
#define TIMES "X.start AS Start_Timestamp, X.\"end\" AS End_Timestamp, "
#define JOIN_OWNER(pid) JOIN("info_process", "P", pid) JOIN("event", "E", "X.event_id")
/* A marker's own name is that of its ROCTx call. */
#define CALL_NAME \
	"C.string AS Domain, T.tid AS Thread_Id, coalesce(CASE WHEN C.string LIKE 'MARKER%' AND " \
	"json_valid(E.extdata) THEN json_extract(E.extdata, '$.message') END, S.string) AS Function"

const struct cw_query cw_rocpd3_queries[] = {
	{ "rocpd_info_process@",
	  "SELECT guid AS Guid, pid AS Process_Id, command AS Command FROM \"rocpd_info_process@\"" },
	{ "rocpd_info_agent@",
	  "SELECT absolute_index AS Node_Id, type AS Agent_Type, type_index AS Gpu_Index, name AS Name, "
	  "product_name AS Product_Name FROM \"rocpd_info_agent@\"" },
	{ "rocpd_region@",
	  OWNER TIMES CALL_NAME " FROM \"rocpd_region@\" X" JOIN_OWNER("X.pid")
	  JOIN("info_thread", "T", "X.tid") JOIN("string", "S", "X.name_id")
	  JOIN("string", "C", "E.category_id") },
	{ "rocpd_sample@",
	  OWNER "X.timestamp AS Start_Timestamp, X.timestamp AS End_Timestamp, " CALL_NAME
	  " FROM \"rocpd_sample@\" X" JOIN("track", "K", "X.track_id") JOIN_OWNER("K.pid")
	  JOIN("info_thread", "T", "K.tid") JOIN("string", "S", "K.name_id")
	  JOIN("string", "C", "E.category_id") " WHERE C.string LIKE 'MARKER%'" },
	{ "rocpd_kernel_dispatch@",
	  OWNER TIMES "coalesce(nullif(S.display_name, ''), S.kernel_name) AS Kernel_Name, "
	  "coalesce(A.absolute_index, X.agent_id) AS Agent_Id, X.*"
	  " FROM \"rocpd_kernel_dispatch@\" X" JOIN_OWNER("X.pid")
	  JOIN("info_kernel_symbol", "S", "X.kernel_id") JOIN("info_agent", "A", "X.agent_id") },
	{ "rocpd_memory_copy@",
	  OWNER TIMES "coalesce(S.string, 'MEMORY_COPY') AS Direction, X.size AS Bytes, X.queue_id, X.stream_id, "
	  "CASE WHEN A.type = 'GPU' THEN A.absolute_index "
	  "ELSE coalesce(B.absolute_index, A.absolute_index) END AS Agent_Id"
	  " FROM \"rocpd_memory_copy@\" X" JOIN_OWNER("X.pid") JOIN("string", "S", "X.name_id")
	  JOIN("info_agent", "A", "X.dst_agent_id") JOIN("info_agent", "B", "X.src_agent_id") },
	{ 0 },
};

/* rocmProfileData's rocpd. Its grids count blocks, or threads for hipExtModuleLaunchKernel. */
#define THREADS(axis) \
	"K.workgroup" axis " AS Workgroup_Size_" axis ", K.grid" axis \
	" * CASE WHEN N.string LIKE 'hip%ModuleLaunchKernel' AND N.string != 'hipModuleLaunchKernel'" \
	" THEN 1 ELSE K.workgroup" axis " END AS Grid_Size_" axis ", "

const struct cw_query cw_rocpd2_queries[] = {
	{ "rocpd_api",
	  "SELECT X.pid, X.tid, X.id AS Correlation_Id, " TIMES
	  "CASE WHEN N.string = 'UserMarker' THEN 'MARKER' END AS Domain, "
	  "CASE WHEN N.string = 'UserMarker' THEN A.string ELSE N.string END AS Function"
	  " FROM rocpd_api X LEFT JOIN rocpd_string N ON N.id = X.apiName_id"
	  " LEFT JOIN rocpd_string A ON A.id = X.args_id" },
	{ "rocpd_op",
	  "SELECT A.pid, A.id AS Correlation_Id, " TIMES THREADS("X") THREADS("Y") THREADS("Z")
	  "X.gpuId, X.queueId, D.string AS Kernel_Name, T.string AS Operation_Type, C.size AS Bytes, "
	  "K.groupSegmentSize, K.privateSegmentSize FROM rocpd_op X"
	  " LEFT JOIN rocpd_string D ON D.id = X.description_id"
	  " LEFT JOIN rocpd_string T ON T.id = X.opType_id"
	  " LEFT JOIN (SELECT op_id, min(api_id) AS api_id FROM rocpd_api_ops GROUP BY op_id) L"
	  " ON L.op_id = X.id LEFT JOIN rocpd_api A ON A.id = L.api_id"
	  " LEFT JOIN rocpd_string N ON N.id = A.apiName_id"
	  " LEFT JOIN rocpd_kernelapi K ON K.api_ptr_id = A.id"
	  " LEFT JOIN rocpd_copyapi C ON C.api_ptr_id = A.id" },
	{ 0 },
};

/* The legacy rocprof. Index ties HIP's calls to operations. Table A repeats results.csv. */
#define OPERATIONS(table, name) \
	"SELECT X.Name AS " name ", X.Name AS Operation_Type, H.\"Index\" AS Correlation_Id, " \
	"H.args AS Arguments, X.* FROM " table " X LEFT JOIN (SELECT \"Index\", pid, args FROM HIP" \
	" GROUP BY 1, 2) H ON H.\"Index\" = X.\"Index\" AND H.pid = X.pid"

const struct cw_query cw_rocprof_queries[] = {
	{ "HIP", "SELECT Name AS Function, \"Index\" AS Correlation_Id, * FROM HIP" },
	{ "HSA", "SELECT Name AS Function, * FROM HSA" },
	{ "rocTX", "SELECT Name AS Function, 'MARKER' AS Domain, * FROM rocTX" },
	{ "OPS", OPERATIONS("OPS", "Kernel_Name") },
	{ "A", "SELECT * FROM A WHERE NOT EXISTS (SELECT 1 FROM OPS)" },
	{ "COPY", OPERATIONS("COPY", "Direction") },
	{ 0 },
};

const struct cw_query cw_stand_in_tables[] = {
	{ "rocpd_event@", "id, guid, stack_id, category_id, extdata" },
	{ "rocpd_info_process@", "id, guid, pid" },
	{ "rocpd_info_thread@", "id, guid, tid" },
	{ "rocpd_info_agent@", "id, guid, type, absolute_index" },
	{ "rocpd_api", "id, pid, apiName_id" },
	{ "rocpd_api_ops", "api_id, op_id" },
	{ "rocpd_copyapi", "api_ptr_id, size" },
	{ "rocpd_kernelapi", "api_ptr_id, gridX, gridY, gridZ, workgroupX, workgroupY, workgroupZ, "
	                     "groupSegmentSize, privateSegmentSize" },
	{ "HIP", "\"Index\", pid, args" },
	{ "OPS", "Name" },
	{ 0 },
};
/* clang-format on */
