// The memory and the threads that this process may use.
#pragma once

#include "common/portable.hpp"

namespace pirp::system {

/// What is free now, on the machine and within the process's control groups.
Index free_bytes();

/// `wanted`, unless that is 0. Then it is OMP_NUM_THREADS, or else one per core that the affinity mask and
/// the control groups' quotas allow.
int thread_count(int wanted = 0);

}  // namespace pirp::system
