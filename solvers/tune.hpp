#pragma once
#include <cstdio>
#include <cstdlib>
#define tune(name, d)                                                \
  ([] {                                                              \
    static const double v = getenv(name) ? atof(getenv(name)) : (d); \
    return v;                                                        \
  }())
