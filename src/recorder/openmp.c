#include "recorder/openmp.h"

void cw_openmp_prepare_launch(const struct cw_session *session)
{
}
