#include "host/cpu/sum_laws.hpp"

#include <Eigen/Core>
#include <complex>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "common/parallel.hpp"

namespace pirp::cpu {
namespace {

/// Far under the rounding of a law: a coefficient of its spectrum, in logs, and the mass of one node.
constexpr double kLeastLogSize = -60, kLeastMass = 1e-22;

using Complex = std::complex<double>;

/// Adds up complex numbers, and then turns each by its own angle.
#ifdef __x86_64__
[[gnu::target_clones("avx512f", "fma", "default")]]
#endif
Complex
add_and_rotate(double* x, double* y, const double* cosine, const double* sine, std::size_t count) {
  double real = 0, imaginary = 0;
#pragma omp simd reduction(+ : real, imaginary)
  for (std::size_t k = 0; k < count; ++k) {
    const double a = x[k], b = y[k];
    real += a;
    imaginary += b;
    x[k] = a * cosine[k] - b * sine[k];
    y[k] = a * sine[k] + b * cosine[k];
  }
  return {real, imaginary};
}

/// One thread's work on one law after another.
class Convolver {
 public:
  explicit Convolver(const SumProgram& program)
      : program_(program), half_(program.sizes[2] / 2 + 1), spectrum_(program.frequencies()), line_(half_) {
    fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    for (std::size_t i = 2; i < program.steps.size(); i += SumProgram::kMaxComponents) {
      rotations_.push_back(phase(turns_per_cell(1, program.sizes[2]) * program.steps[i]));
    }
  }

  void run(const double* masses, double* into, const GracePeriod& grace) {
    const int* sizes = program_.sizes;
    for (int line = 0; line < sizes[0] * sizes[1]; ++line) {
      grace.throw_if_over();
      std::fill(line_.begin(), line_.end(), PolarProduct{});
      for (std::size_t part = 0; part < program_.counts.size(); ++part) {
        start(masses, part, turns_per_cell(line / sizes[1], sizes[0]),
              turns_per_cell(line % sizes[1], sizes[1]));
        multiply_line(program_.counts[part]);
      }
      for (int k = 0; k < half_; ++k) {
        spectrum_[line * half_ + k] =
            line_[k].log_size < kLeastLogSize ? 0 : std::polar(std::exp(line_[k].log_size), line_[k].angle);
      }
    }
    invert_axis(sizes[0], sizes[1] * half_);
    invert_axis(sizes[1], half_);
    for (Index line = 0; line < sizes[0] * sizes[1]; ++line)
      fft_.inv(into + line * sizes[2], &spectrum_[line * half_], sizes[2]);
  }

 private:
  static Complex phase(double turns) {
    return std::polar(1.0, -2 * std::numbers::pi * (turns - std::round(turns)));
  }

  /// Lists each node that has mass, with its term at the start of a line of frequencies.
  void start(const double* masses, std::size_t part, double first, double second) {
    for (auto* list : {&real_, &imaginary_, &cosine_, &sine_}) list->clear();
    for (int k = 0; k < program_.nodes; ++k) {
      if (masses[k] < kLeastMass) continue;
      const std::size_t node = part * program_.nodes + k;
      const double* step = &program_.steps[node * SumProgram::kMaxComponents];
      const Complex term =
          masses[k] * (first == 0 && second == 0 ? 1 : phase(first * step[0] + second * step[1]));
      real_.push_back(term.real());
      imaginary_.push_back(term.imag());
      cosine_.push_back(rotations_[node].real());
      sine_.push_back(rotations_[node].imag());
    }
  }

  /// Along a line each term only rotates, which needs no sine or cosine.
  void multiply_line(double count) {
    for (PolarProduct& product : line_) {
      const Complex sum =
          add_and_rotate(real_.data(), imaginary_.data(), cosine_.data(), sine_.data(), real_.size());
      product.multiply(sum.real(), sum.imag(), count);
    }
  }

  void invert_axis(int size, Index stride) {
    std::vector<Complex> in(size), out(size);
    for (Index i = 0; size > 1 && i < std::ssize(spectrum_) / size; ++i) {
      Complex* first = &spectrum_[i / stride * stride * size + i % stride];
      for (int k = 0; k < size; ++k) in[k] = first[k * stride];
      fft_.inv(out.data(), in.data(), size);
      for (int k = 0; k < size; ++k) first[k * stride] = out[k];
    }
  }

  const SumProgram& program_;
  int half_;
  Eigen::FFT<double> fft_;
  std::vector<Complex> spectrum_, rotations_;
  std::vector<PolarProduct> line_;
  std::vector<double> real_, imaginary_, cosine_, sine_;
};

}  // namespace

void convolve(const SumProgram& program, std::span<const double> masses, std::span<double> into, int threads,
              const GracePeriod& grace) {
  const Index laws = std::ssize(masses) / program.nodes;
  const auto parts = smaller<Index>(laws, parts_for(laws * program.nodes * program.frequencies(), threads));
  in_parts(laws, static_cast<int>(parts), [&](int, Index first, Index last) {
    Convolver convolver(program);
    for (Index i = first; i < last; ++i)
      convolver.run(&masses[i * program.nodes], &into[i * program.cells()], grace);
  });
}

}  // namespace pirp::cpu
