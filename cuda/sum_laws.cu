#include <cufft.h>

#include <stdexcept>
#include <string>

#include "cuda/launch.cuh"
#include "cuda/sum_laws.hpp"

namespace pirp::cuda {
namespace {

constexpr int kAxes = SumProgram::kMaxComponents;

void check_fft(cufftResult status) {
  if (status == CUFFT_ALLOC_FAILED) throw std::bad_alloc();
  if (status != CUFFT_SUCCESS) throw std::runtime_error("cuFFT failed with status " + std::to_string(status));
}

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

/// The characteristic function of one sum at one frequency.
struct Characteristic {
  const double *masses, *steps, *counts;
  cufftDoubleComplex* spectra;
  int first_size, second_size, last_size, nodes, parts;

  __device__ void operator()(Index i) const {
    const int half = last_size / 2 + 1;
    const Index line = i / half, law = line / second_size / first_size;
    const double first = turns_per_cell(static_cast<int>(line / second_size % first_size), first_size);
    const double second = turns_per_cell(static_cast<int>(line % second_size), second_size);
    const double last = turns_per_cell(static_cast<int>(i % half), last_size);
    const double *mass = masses + law * nodes, *step = steps;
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
    const double size = exp(product.log_size) / first_size / second_size / last_size;
    const cufftDoubleComplex turn = on_circle(product.angle / M_PI);
    spectra[i] = {size * turn.x, size * turn.y};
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
  for_each(
      context, spectra.size(),
      Characteristic{device_masses.data(), steps.data(), counts.data(), spectra.data(), program.sizes[0],
                     program.sizes[1], program.sizes[2], program.nodes, static_cast<int>(counts.size())});
  const InversePlan plan(program, laws);
  plan.run(context.stream(), spectra.data(), cells.data());
  cells.download(into);
}

}  // namespace pirp::cuda
