// The SIMD loops over a block of simulated data sets. Each array runs along the block, whose width is a
// multiple of 16, and a matrix is such arrays one after another.
#pragma once

#include <new>
#include <utility>
#include <vector>

#include "common/noise.hpp"

namespace pirp::simd {

/// A vector that straddles two cache lines takes twice as long to load.
template <class T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kLine{64};

  LineAllocator() = default;
  template <class U>
  LineAllocator(const LineAllocator<U>&) {}
  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), kLine)); }
  void deallocate(T* memory, std::size_t) { ::operator delete(memory, kLine); }
  bool operator==(const LineAllocator&) const = default;
};
using AlignedNumbers = std::vector<double, LineAllocator<double>>;

struct SampledKernels {
  /// The products work on this many rows at a time.
  static constexpr int kRows = 4;

  /// The points from `first` on, which is a multiple of the width. That is a power of two, up to kBlock.
  void (*noise)(const NoiseStream& stream, std::uint32_t first, int width, double* into);
  /// Row i of `into` is the sum over k of left[i][k] * row k of `right`.
  void (*multiply)(const double* const* left, int rows, const double* right, int depth, int width,
                   double* into);
  /// into[i * step + k] = row i of `left` . row k of `right`. There is room to read whole sets of kRows rows
  /// of `left`.
  void (*dots)(const double* left, Index rows, const double* right, int depth, int width, double* into,
               Index step);
  /// a . b, and a . c
  std::pair<double, double> (*two_dots)(const double* a, const double* b, const double* c, int width);
  /// highest = max(highest, logs + offset)
  void (*raise)(const double* logs, double offset, int width, double* highest);
  /// logs = logs - reference, within bounds; ratios = exp(logs); mass += weight * ratios.
  void (*ratios)(double* logs, const double* reference, double weight, int width, double* ratios,
                 double* mass);
  /// into = ratios * (logs - log_mixture). Writes the sum of the ratios, and that of `into`.
  void (*surprises)(const double* logs, const double* ratios, const double* log_mixture, int width,
                    double* into, double* of_ratios, double* of_surprises);
};

/// For the best instruction set that this CPU has.
const SampledKernels& sampled_kernels();

}  // namespace pirp::simd
