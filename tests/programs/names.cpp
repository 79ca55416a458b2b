/* Has functions whose names take demangling, debug information, or both. */
#include <stdexcept>

#include <causeway/causeway.h>

#include "common.h"

namespace geometry
{
template <typename T> struct Grid {
	NOINLINE void relax(T)
	{
		spin_us(150000);
	}
};

inline __attribute__((always_inline)) void inlined_helper()
{
	spin_us(150000); /* the helper's line */
}
} // namespace geometry

extern "C" NOINLINE void holder()
{
	geometry::inlined_helper(); /* the holder's line */
}

int main()
{
	try {
		CW_REGION("scoped");
		causeway::region annotated("annotated", { cw_integer("n", 1), cw_text("k", "v") });

		geometry::Grid<double>().relax(1);
		holder();
		throw std::runtime_error("the regions end all the same");
	} catch (const std::exception &) {
		return 0;
	}
}
