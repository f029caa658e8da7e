#include "host/system/resources.hpp"

#include <omp.h>
#include <pthread.h>

#include <cstdlib>

#include "host/system/cgroups.hpp"

namespace pirp::system {
namespace {

/// Taken to be free where the kernel does not say.
constexpr Index kAssumedFreeKilobytes = 4 << 20;

const Cgroups& own_cgroups() {
  static const Cgroups groups;
  return groups;
}

/// A child of fork() has none of OpenMP's pooled threads, and libgomp would wait for them for ever. So the
/// pool is let go first. Parent and child each start a new one when they need it.
void release_thread_pool() { omp_pause_resource_all(omp_pause_soft); }

[[maybe_unused]] const int fork_handler = pthread_atfork(release_thread_pool, nullptr, nullptr);

}  // namespace

Index free_bytes() {
  const Index machine =
      1024 * kernel_figure("/proc/meminfo", "MemAvailable:").value_or(kAssumedFreeKilobytes);
  return smaller(machine, own_cgroups().free_bytes().value_or(machine));
}

int thread_count(int wanted) {
  if (wanted > 0) return wanted;
  const int openmp = omp_get_max_threads();
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return openmp;
  static const int quota = own_cgroups().cores().value_or(INT32_MAX);
  // The mask may have narrowed since OpenMP started.
  return smaller(smaller(openmp, omp_get_num_procs()), quota);
}

}  // namespace pirp::system
