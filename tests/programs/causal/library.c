#include "work.h"

void in_library(void);

void in_library(void)
{
	SPIN(30)
}
