#include "work.h"

void in_library(double size);

void in_library(double size)
{
	SPIN(30 * size)
}
