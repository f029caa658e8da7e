#include "host/simd/sampled_kernels.hpp"

#include <numbers>

#include "common/data_sets.hpp"
#include "host/simd/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/simd/sampled_kernels.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace pirp::simd::HWY_NAMESPACE {

#include "host/simd/vectors-inl.hpp"

constexpr int kRows = SampledKernels::kRows;

void noise(const NoiseStream& stream, std::uint32_t first, int width, double* into) {
  const NoiseStream own = stream;  // No store can change a copy, which lets the last loop run in SIMD.
  std::uint32_t digits[kBlock];
  if (own.directions == nullptr) {
    for (int i = 0; i < width; ++i) digits[i] = own.digits(first + i);
  } else {
    digits[0] = own.digits(first);
    for (int bit = 0, done = 1; done < width; ++bit, done *= 2) {
      for (int i = 0; i < done; ++i) digits[done + i] = digits[i] ^ own.directions[bit];
    }
  }
  for (int i = 0; i < width; ++i) into[i] = own.uniform(digits[i]);
}

template <int kVectors>
HWY_INLINE void multiply_tiles(const double* const* left, int rows, const double* right, int depth, int width,
                               double* into) {
  const double* factors[kRows];
  for (int i = 0; i < kRows; ++i) factors[i] = left[smaller(i, rows - 1)];
  for (int at = 0; at < width; at += kVectors * kLanes) {
    Vector sums[kRows * kVectors];
#pragma GCC unroll 16
    for (Vector& sum : sums) sum = splat(0);
    for (int k = 0; k < depth; ++k) {
      const double* row = right + Index{k} * width + at;
#pragma GCC unroll 16
      for (int s = 0; s < kRows * kVectors; ++s)
        sums[s] = hn::MulAdd(splat(factors[s / kVectors][k]), hn::LoadU(kTag, row + s % kVectors * kLanes),
                             sums[s]);
    }
#pragma GCC unroll 16
    for (int s = 0; s < kRows * kVectors; ++s) {
      if (s / kVectors < rows)
        hn::StoreU(sums[s], kTag, into + s / kVectors * width + at + s % kVectors * kLanes);
    }
  }
}

void multiply(const double* const* left, int rows, const double* right, int depth, int width, double* into) {
  // Only the widest vectors come with registers enough for the larger tile.
  if (kLanes == 8 && width % (4 * kLanes) == 0)
    return multiply_tiles<4>(left, rows, right, depth, width, into);
  multiply_tiles<2>(left, rows, right, depth, width, into);
}

void dots(const double* left, Index rows, const double* right, int depth, int width, double* into,
          Index step) {
  constexpr int kAcross = kLanes == 8 ? 4 : 2;
  for (Index top = 0; top < rows; top += kRows) {
    const double* mine = left + top * width;
    for (int first = 0; first < depth; first += kAcross) {
      const double* theirs[kAcross];
      for (int k = 0; k < kAcross; ++k) theirs[k] = right + Index{smaller(first + k, depth - 1)} * width;
      Vector sums[kRows * kAcross];
#pragma GCC unroll 16
      for (Vector& sum : sums) sum = splat(0);
      for (int at = 0; at < width; at += kLanes) {
#pragma GCC unroll 16
        for (int s = 0; s < kRows * kAcross; ++s) {
          sums[s] = hn::MulAdd(hn::LoadU(kTag, mine + s / kAcross * width + at),
                               hn::LoadU(kTag, theirs[s % kAcross] + at), sums[s]);
        }
      }
      double products[kRows * kAcross];
      sum_each(sums, products);
#pragma GCC unroll 16
      for (int s = 0; s < kRows * kAcross; ++s) {
        if (top + s / kAcross < rows && first + s % kAcross < depth)
          into[(top + s / kAcross) * step + first + s % kAcross] = products[s];
      }
    }
  }
}

std::pair<double, double> two_dots(const double* a, const double* b, const double* c, int width) {
  Vector first = splat(0), second = splat(0);
  for (int at = 0; at < width; at += kLanes) {
    first = hn::MulAdd(hn::LoadU(kTag, a + at), hn::LoadU(kTag, b + at), first);
    second = hn::MulAdd(hn::LoadU(kTag, a + at), hn::LoadU(kTag, c + at), second);
  }
  return {sum_of(first), sum_of(second)};
}

void raise(const double* logs, double offset, int width, double* highest) {
  for (int at = 0; at < width; at += kLanes) {
    const Vector here = hn::LoadU(kTag, logs + at) + splat(offset), best = hn::LoadU(kTag, highest + at);
    hn::StoreU(hn::IfThenElse(here > best, here, best), kTag, highest + at);
  }
}

/// For a moderate x, to 1e-8, which is far below any noise. It takes half the time of Highway's.
HWY_INLINE Vector rough_exponential(Vector x) {
  // Adding this leaves a whole number in the lowest bits.
  constexpr double kRounding = 0x1.8p52;
  const Vector shifted = hn::MulAdd(x, splat(std::numbers::log2e), splat(kRounding));
  const Vector rest = hn::NegMulAdd(shifted - splat(kRounding), splat(std::numbers::ln2), x);
  // Taylor's series in Estrin's order, whose chains are short.
  const auto line = [&](double constant, double slope) {
    return hn::MulAdd(rest, splat(slope), splat(constant));
  };
  const Vector square = rest * rest;
  const Vector series = hn::MulAdd(hn::MulAdd(line(1. / 720, 1. / 5040), square, line(1. / 24, 1. / 120)),
                                   square * square, hn::MulAdd(line(0.5, 1. / 6), square, splat(1) + rest));
  const hn::RebindToSigned<Tag> whole;
  return series * hn::BitCast(kTag, hn::ShiftLeft<52>(hn::BitCast(whole, shifted) + hn::Set(whole, 1023)));
}

void ratios(double* logs, const double* reference, double weight, int width, double* ratios, double* mass) {
  const Vector highest = splat(kLargestLogRatio), lowest = splat(-kLargestLogRatio);
  for (int at = 0; at < width; at += kLanes) {
    const Vector raw = hn::LoadU(kTag, logs + at) - hn::LoadU(kTag, reference + at);
#if HWY_ARCH_X86
    const Vector log = hn::Min(highest, hn::Max(lowest, raw));  // These keep a NaN in the second place.
#else
    const Vector log = hn::IfThenElse(raw < lowest, lowest, hn::IfThenElse(raw > highest, highest, raw));
#endif
    const Vector ratio = rough_exponential(log);
    hn::StoreU(log, kTag, logs + at);
    hn::StoreU(ratio, kTag, ratios + at);
    hn::StoreU(hn::MulAdd(ratio, splat(weight), hn::LoadU(kTag, mass + at)), kTag, mass + at);
  }
}

void surprises(const double* logs, const double* ratios, const double* log_mixture, int width, double* into,
               double* of_ratios, double* of_surprises) {
  Vector ratio_sum = splat(0), surprise_sum = splat(0);
  for (int at = 0; at < width; at += kLanes) {
    const Vector ratio = hn::LoadU(kTag, ratios + at);
    const Vector surprise = ratio * (hn::LoadU(kTag, logs + at) - hn::LoadU(kTag, log_mixture + at));
    hn::StoreU(surprise, kTag, into + at);
    ratio_sum += ratio;
    surprise_sum += surprise;
  }
  *of_ratios = sum_of(ratio_sum);
  *of_surprises = sum_of(surprise_sum);
}

const SampledKernels* sampled_table() {
  static const SampledKernels all{noise, multiply, dots, two_dots, raise, ratios, surprises};
  return &all;
}

}  // namespace pirp::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirp::simd {

HWY_EXPORT(sampled_table);

const SampledKernels& sampled_kernels() { return *HWY_DYNAMIC_DISPATCH(sampled_table)(); }

}  // namespace pirp::simd
#endif
