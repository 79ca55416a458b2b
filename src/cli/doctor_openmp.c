#include <stdlib.h>

#include "cli/doctor.h"
#include "recorder/openmp.h"

void cw_doctor_openmp(struct cw_doctor *doctor)
{
	char *libomp = cw_openmp_find_libomp();

	if (libomp)
		cw_doctor_tell(
			doctor, CW_WORKS, "OpenMP",
			"libgomp and runtimes with OMPT are traced; --libomp uses %s. Reading a "
			"device's own OMPT trace has only run against a double",
			libomp);
	else
		cw_doctor_tell(
			doctor, CW_LIMITED, "OpenMP",
			"libgomp and runtimes with OMPT are traced. For --libomp, install LLVM's "
			"runtime (on Debian, libomp5)");
	free(libomp);
}
