#include "host/api/benchmark_speeds.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <random>

#include "common/run_context.hpp"
#include "host/system/resources.hpp"

namespace pirp {

double read_speed(std::span<const double> numbers, int threads) {
  // A load brings its whole cache line, and several streams keep more lines in flight than one.
  constexpr Index kLine = 8, kStreams = 4;
  const Index length = std::ssize(numbers) / kStreams;
  const volatile double* first = numbers.data();
  const Stopwatch clock;
#pragma omp parallel for num_threads(system::thread_count(threads))
  for (Index i = 0; i < length; i += kLine) {
    for (Index stream = 0; stream < kStreams; ++stream) static_cast<void>(first[stream * length + i]);
  }
  return static_cast<double>(numbers.size_bytes()) / clock.seconds();
}

std::optional<double> sweep_seconds(Channel& channel, double seconds) {
  const Index rows = channel.shape().rows;
  std::vector<double> weights(rows, 1 / static_cast<double>(rows));
  Ascent ascent{.rule = {-1, -1}};
  std::optional<double> each;
  Stopwatch clock;
  channel.ascend(weights, ascent, [&] {
    if (ascent.sweeps == 1) {
      clock = {};
      return true;
    }
    each = clock.seconds() / static_cast<double>(ascent.sweeps - 1);
    return clock.seconds() < seconds;
  });
  return each;
}

std::shared_ptr<double[]> large_array(Index count) {
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t bytes = (count * sizeof(double) / kHugePage + 1) * kHugePage;
  void* memory = std::aligned_alloc(kHugePage, bytes);
  if (memory == nullptr) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<double*>(memory), std::free};
}

std::vector<Matrix> random_channels(Index count, Index rows, Index columns, int sharpness) {
  const std::shared_ptr<double[]> cells = large_array(count * rows * columns);
  constexpr Index kRowsPerSeed = 64;
#pragma omp parallel for num_threads(system::thread_count())
  for (Index first = 0; first < count * rows; first += kRowsPerSeed) {
    std::mt19937_64 random(first);
    for (Index row = first; row < smaller(first + kRowsPerSeed, count * rows); ++row) {
      const std::span law(&cells[row * columns], columns);
      double sum = 0;
      for (double& cell : law) {
        const double uniform = static_cast<double>(static_cast<Index>(random() >> 11) + 1) * 0x1p-53;
        cell = 1;
        for (int k = 0; k < sharpness; ++k) cell *= uniform;
        sum += cell;
      }
      for (double& cell : law) cell /= sum;
    }
  }
  std::vector<Matrix> channels;
  channels.reserve(count);
  for (Index k = 0; k < count; ++k) channels.push_back({{rows, columns, &cells[k * rows * columns]}, cells});
  return channels;
}

}  // namespace pirp
