#include <cufft.h>

#include "cuda/launch.cuh"
#include "cuda/sum_laws.hpp"

namespace pirp::cuda {
namespace {

constexpr int kAxes = SumProgram::kMaxComponents;

void check_fft(cufftResult status) { check_library("cuFFT", status, CUFFT_ALLOC_FAILED); }

/// Inverts a batch of half spectra, without dividing by the number of cells.
class InversePlan {
 public:
  InversePlan(const SumProgram& program, Index laws) {
    std::vector<int> sizes(std::begin(program.sizes), std::end(program.sizes));
    std::erase(sizes, 1);
    check_fft(cufftPlanMany(&handle_, static_cast<int>(sizes.size()), sizes.data(), nullptr, 1, 0, nullptr, 1,
                            0, CUFFT_Z2D, static_cast<int>(laws)));
  }
  InversePlan(const InversePlan&) = delete;
  InversePlan& operator=(const InversePlan&) = delete;
  ~InversePlan() { cufftDestroy(handle_); }

  void run(cudaStream_t stream, cufftDoubleComplex* spectra, double* cells) const {
    check_fft(cufftSetStream(handle_, stream));
    check_fft(cufftExecZ2D(handle_, spectra, cells));
  }

 private:
  cufftHandle handle_ = 0;
};

/// The spectrum of one sum at one entry of its transform.
///
/// cuFFT's complex-to-real transform is undefined unless X[-k] = conj X[k], and where the last index is 0 or
/// half its size, both of those are stored. A characteristic function need not obey that: the middle entry of
/// an axis stands for both +1/2 and -1/2 a turn per cell, and these differ unless the steps are whole. So
/// each such entry is the mean of its own value and its mirror's conjugate.
struct Spectrum {
  const double *masses, *steps, *counts;
  cufftDoubleComplex* spectra;
  int first_size, second_size, last_size, nodes, parts;

  __device__ void operator()(Index i) const {
    const int half = last_size / 2 + 1, last = static_cast<int>(i % half);
    const Index line = i / half, law = line / second_size / first_size;
    int first = static_cast<int>(line / second_size % first_size),
        second = static_cast<int>(line % second_size);
    const int sides = last == 0 || 2 * last == last_size ? 2 : 1;
    cufftDoubleComplex sum{0, 0};
    // One body serves both sides, so that mirrored entries round alike.
#pragma unroll 1
    for (int side = 0; side < sides; ++side) {
      const cufftDoubleComplex value =
          characteristic(masses + law * nodes, turns_per_cell(first, first_size),
                         turns_per_cell(second, second_size), turns_per_cell(last, last_size));
      sum = {sum.x + value.x, side == 0 ? value.y : sum.y - value.y};
      first = (first_size - first) % first_size;
      second = (second_size - second) % second_size;
    }
    const double scale = 1.0 / sides / first_size / second_size / last_size;
    spectra[i] = {scale * sum.x, scale * sum.y};
  }

  /// At a frequency in turns per cell.
  [[nodiscard]] __device__ cufftDoubleComplex characteristic(const double* mass, double first, double second,
                                                             double last) const {
    const double* step = steps;
    PolarProduct product;
    for (int part = 0; part < parts; ++part) {
      double real = 0, imaginary = 0;
      for (int k = 0; k < nodes; ++k, step += kAxes) {
        if (mass[k] == 0) continue;
        const cufftDoubleComplex turn = on_circle(-2 * (first * step[0] + second * step[1] + last * step[2]));
        real += mass[k] * turn.x;
        imaginary += mass[k] * turn.y;
      }
      product.multiply(real, imaginary, counts[part]);
    }
    const double size = exp(product.log_size);
    const cufftDoubleComplex turn = on_circle(product.angle / M_PI);
    return {size * turn.x, size * turn.y};
  }

  __device__ static cufftDoubleComplex on_circle(double half_turns) {
    cufftDoubleComplex point;
    sincospi(half_turns, &point.y, &point.x);
    return point;
  }
};

}  // namespace

void convolve(Context& context, const SumProgram& program, std::span<const double> masses,
              std::span<double> into) {
  const Index laws = std::ssize(masses) / program.nodes;
  const Buffer<double> device_masses(context, masses), steps(context, program.steps),
      counts(context, program.counts);
  const Buffer<cufftDoubleComplex> spectra(context, laws * program.frequencies());
  const Buffer<double> cells(context, laws * program.cells());
  for_each(context, spectra.size(),
           Spectrum{device_masses.data(), steps.data(), counts.data(), spectra.data(), program.sizes[0],
                    program.sizes[1], program.sizes[2], program.nodes, static_cast<int>(counts.size())},
           kFunctionFlop * static_cast<double>(counts.size()) * (program.nodes + 2));
  const InversePlan plan(program, laws);
  plan.run(context.stream(), spectra.data(), cells.data());
  cells.download(into);
}

}  // namespace pirp::cuda
