#pragma once

#include "base/pattern.h"
