// A block of one source's draws meets the rows of its pattern in the cache: a thin matrix product, the
// exponentials, and a second product for the slopes. No cell reaches memory.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "host/cpu/block_drawer.hpp"

namespace pirp::cpu {

/// One thread's work on a block.
class BlockPass {
 public:
  BlockPass(const Simulation& simulation, std::span<const std::uint32_t> sobol_directions, int width)
      : simulation_(simulation),
        program_(*simulation.program),
        sobol_directions_(sobol_directions),
        width_(width),
        interpreter_(program_, width),
        mass_(width),
        total_(width),
        highest_(width) {}

  /// Into its own memory, unless some is given.
  const double* draw(std::span<const double> source, std::uint64_t seed, std::uint32_t first, double* into) {
    if (!drawer_) drawer_.emplace(simulation_, sobol_directions_, width_);
    if (into == nullptr) drawn_.resize(Index{simulation_.kept()} * width_);
    drawer_->draw(source, seed, first, into != nullptr ? into : drawn_.data());
    return into != nullptr ? into : drawn_.data();
  }

  /// Finds the log-likelihoods, which the other methods start from.
  void begin(const SampledRows& rows, Index source, const double* data) {
    data_ = data;
    rows_ = rows.pattern[source];
    terms_ = rows.terms;
    lists_.clear();
    for (const Index row : rows_) {
      for (int term = 0; term < terms_; ++term)
        lists_.push_back(rows.coefficients[row * terms_ + term].data());
    }
    const Index count = std::ssize(lists_);
    for (simd::AlignedNumbers* cells : {&logs_, &ratios_})
      cells->resize(larger(std::ssize(*cells), (count + kRows) * width_));
    for (Index top = 0; top < count; top += kRows) {
      simd_.multiply(&lists_[top], static_cast<int>(smaller<Index>(kRows, count - top)), data,
                     simulation_.features(), width_, logs(top));
    }
    for (const RowProgram& remainder : program_.remainders) {
      for (Index list = 0; list < count; ++list) {
        for (Index row = 0; row < remainder.rows; ++row) {
          run(remainder, row, list);
          plain_.add_scaled(interpreter_.output(remainder.program, 0), width_, 1, logs(list));
        }
      }
    }
  }

  /// The log-likelihood of a row of the pattern, less a reference.
  void read(Index place, const double* reference, double* into) {
    if (terms_ == 1) {
      std::transform(logs(place), logs(place + 1), reference, into, std::minus());
      return;
    }
    std::ranges::fill(highest_, std::numeric_limits<double>::lowest());
    std::ranges::fill(total_, 0);
    for (int term = 0; term < terms_; ++term)
      simd_.raise(logs(place * terms_ + term), 0, width_, highest_.data());
    for (int term = 0; term < terms_; ++term) {
      std::copy_n(logs(place * terms_ + term), width_, into);
      simd_.ratios(into, highest_.data(), 1, width_, ratios(0), total_.data());
    }
    plain_.logarithms(total_.data(), width_, 1, into);
    for (int i = 0; i < width_; ++i) into[i] += highest_[i] - reference[i];
  }

  /// Writes the sums over the block of the divergence, and of one row's log ratio.
  void propose(std::span<const double> weights, std::optional<std::int32_t> own, double* log_proposal,
               double* sums) {
    std::vector<double> own_logs(width_), log_mass(width_);
    if (own) read(std::ranges::find(rows_, *own) - rows_.begin(), log_mass.data(), own_logs.data());
    std::fill_n(log_proposal, width_, std::numeric_limits<double>::lowest());
    for (Index list = 0; list < std::ssize(lists_); ++list) {
      const double weight = weights[rows_[list / terms_]];
      if (weight > 0) simd_.raise(logs(list), std::log(weight), width_, log_proposal);
    }
    mix(weights, log_proposal, log_mass.data());
    // The ratios are still to the largest term, and not to the mixture.
    std::ranges::fill(highest_, 0);
    for (Index list = 0; list < std::ssize(lists_); ++list) {
      double unused = 0;
      simd_.surprises(row_logs(list), ratios(list), log_mass.data(), width_, total_.data(), &unused, &unused);
      plain_.add_scaled(total_.data(), width_, weights[rows_[list / terms_]], highest_.data());
    }
    for (int i = 0; i < width_; ++i) {
      log_proposal[i] += log_mass[i];
      sums[0] += highest_[i] / mass_[i];
      sums[1] += own ? own_logs[i] - log_proposal[i] : 0;
    }
  }

  /// Writes a line of RowSums for each list of coefficients.
  void score(std::span<const double> weights, const double* log_proposal, double* log_mixture, int slopes,
             double* sums) {
    mix(weights, log_proposal, log_mixture);
    const Index count = std::ssize(lists_), step = 2 * Index{slopes};
    const int features = simulation_.features();
    // A few rows at a time, so that the products find them in the first-level cache.
    for (Index top = 0; top < count; top += kRows) {
      const Index bottom = smaller(count, top + kRows);
      for (Index list = top; list < bottom; ++list) {
        double* line = sums + list * step;
        simd_.surprises(row_logs(list), ratios(list), log_mixture, width_, logs(list), line, line + slopes);
      }
      if (slopes == 1) continue;
      simd_.dots(ratios(top), bottom - top, data_ + width_, features - 1, width_, sums + top * step + 1,
                 step);
      simd_.dots(logs(top), bottom - top, data_ + width_, features - 1, width_,
                 sums + top * step + slopes + 1, step);
    }
    for (Index list = 0; slopes > features && list < count; ++list)
      add_remainder_slopes(list, sums + list * step + features, slopes);
  }

 private:
  static constexpr int kRows = simd::SampledKernels::kRows;

  double* logs(Index list) { return logs_.data() + list * width_; }
  double* ratios(Index list) { return ratios_.data() + list * width_; }
  /// log r of the row that a list is a term of.
  double* row_logs(Index list) {
    return terms_ == 1 ? logs(list) : row_logs_.data() + list / terms_ * width_;
  }

  void run(const RowProgram& program, Index row, Index list) {
    const int features = simulation_.features();
    interpreter_.run(program, row, lists_[list] + features, data_ + Index{features} * width_);
  }

  /// Turns the log-likelihoods into ratios. If there are weights, it writes the logarithm of their mixture.
  void mix(std::span<const double> weights, const double* reference, double* log_mixture) {
    std::ranges::fill(mass_, kLeastMixture);
    if (terms_ > 1) row_logs_.resize(std::ssize(rows_) * width_);
    for (Index place = 0; place < std::ssize(rows_); ++place) {
      const double weight = weights.empty() ? 0 : weights[rows_[place]];
      if (terms_ == 1) {
        simd_.ratios(logs(place), reference, weight, width_, ratios(place), mass_.data());
        continue;
      }
      std::ranges::fill(total_, 0);
      for (Index list = place * terms_; list < (place + 1) * terms_; ++list)
        simd_.ratios(logs(list), reference, 1, width_, ratios(list), total_.data());
      plain_.logarithms(total_.data(), width_, 1, row_logs(place * terms_));
      plain_.add_scaled(total_.data(), width_, weight, mass_.data());
    }
    if (!weights.empty()) plain_.logarithms(mass_.data(), width_, 1, log_mixture);
  }

  void add_remainder_slopes(Index list, double* line, int slopes) {
    for (const RowProgram& program : program_.remainder_slopes) {
      const auto outputs = static_cast<int>(program.program.outputs.size());
      for (Index row = 0; row < program.rows; ++row) {
        run(program, row, list);
        for (int k = 0; k < outputs; ++k) {
          const auto [of_ratio, of_surprise] =
              simd_.two_dots(interpreter_.output(program.program, k), ratios(list), logs(list), width_);
          line[program.outputs[row * outputs + k]] += of_ratio;
          line[program.outputs[row * outputs + k] + slopes] += of_surprise;
        }
      }
    }
  }

  const simd::Kernels& plain_ = simd::kernels();
  const simd::SampledKernels& simd_ = simd::sampled_kernels();
  const Simulation& simulation_;
  const SampledProgram& program_;
  std::span<const std::uint32_t> sobol_directions_;
  int width_, terms_ = 1;
  RowInterpreter interpreter_;
  std::optional<BlockDrawer> drawer_;
  const double* data_ = nullptr;
  std::span<const std::int32_t> rows_;
  std::vector<const double*> lists_;
  simd::AlignedNumbers drawn_, logs_, ratios_, row_logs_, mass_, total_, highest_;
};

}  // namespace pirp::cpu
