// The kernels of a pass over simulated data sets, between its two batches of matrix products.
#pragma once

#include "cuda/row_programs.cuh"

namespace pirp::cuda {

/// Some blocks, each with a matrix of log-likelihoods and one of ratios. All have the height of the tallest.
struct Wave {
  const Index* starts;  ///< Of the pattern.
  const std::int32_t* rows;
  const double* data;
  double *coefficients, *cells;  ///< The coefficients of each list are `sloped` long.
  Index first_block, height;
  int terms, width, blocks_each, features, sloped, kept;

  [[nodiscard]] __device__ Index source(Index block) const { return (first_block + block) / blocks_each; }
  [[nodiscard]] __device__ Index places(Index block) const {
    return starts[source(block) + 1] - starts[source(block)];
  }
  [[nodiscard]] __device__ Index row(Index block, Index place) const {
    return rows[starts[source(block)] + place];
  }
  [[nodiscard]] __device__ double& log(Index block, Index list, int draw) const {
    return cells[(2 * block * height + list) * width + draw];
  }
  [[nodiscard]] __device__ double& ratio(Index block, Index list, int draw) const {
    return log(block, height + list, draw);
  }
  [[nodiscard]] __device__ SlotValues slots(const double* constants, Index block, Index list,
                                            int draw) const {
    return {constants, coefficients + (block * height + list) * sloped + features,
            data + (block * kept + features) * width + draw, width};
  }

  /// Of a row, without bounds.
  [[nodiscard]] __device__ double row_log(Index block, Index place, int draw) const {
    if (terms == 1) return log(block, place, draw);
    double highest = -kLargestDouble, total = 0;
    for (int term = 0; term < terms; ++term) highest = fmax(highest, log(block, place * terms + term, draw));
    for (int term = 0; term < terms; ++term)
      total += exp(bounded(log(block, place * terms + term, draw) - highest));
    return highest + ::log(total);
  }

  /// Fills in a column's ratios, leaves the row's log ratio in its first list, and returns their mixture.
  __device__ double mix(Index block, int draw, double reference, const double* weights) const {
    double mass = kLeastMixture;
    for (Index place = 0, count = places(block); place < count; ++place) {
      double total = 0, last = 0;
      for (Index list = place * terms; list < (place + 1) * terms; ++list)
        total += ratio(block, list, draw) = exp(last = bounded(log(block, list, draw) - reference));
      log(block, place * terms, draw) = terms == 1 ? last : ::log(total);
      if (weights != nullptr) mass += weights[row(block, place)] * total;
    }
    return mass;
  }

  static constexpr double kLargestDouble = 0x1.fffffffffffffp1023;

  /// It keeps a NaN.
  __device__ static double bounded(double x) {
    return x < -kLargestLogRatio ? -kLargestLogRatio : x > kLargestLogRatio ? kLargestLogRatio : x;
  }
};

struct GatherCoefficients {
  Wave wave;
  const double* all;
  int length;

  __device__ void operator()(Index i) const {
    const Index list = i / wave.sloped % wave.height, block = i / wave.sloped / wave.height,
                place = list / wave.terms;
    wave.coefficients[i] =
        place < wave.places(block)
            ? all[(wave.row(block, place) * wave.terms + list % wave.terms) * length + i % wave.sloped]
            : 0;
  }
};

struct AddRemainder {
  Wave wave;
  RowProgramView remainder;
  const double* constants;

  __device__ void operator()(const Machine& machine, Index i) const {
    const auto draw = static_cast<int>(i % wave.width);
    const Index list = i / wave.width % wave.height, block = i / wave.width / wave.height;
    if (list >= wave.places(block) * wave.terms) return;
    const SlotValues values = wave.slots(constants, block, list, draw);
    double sum = 0;
    for (Index row = 0; row < remainder.rows; ++row) {
      remainder.load(machine, row, values);
      machine.run();
      sum += machine.output(0);
    }
    wave.log(block, list, draw) += sum;
  }
};

/// A job is a column, here and in the next two. Arrays over columns start at the wave's first.
struct Propose {
  Wave wave;
  const double* weights;
  const std::int32_t* own;
  double *log_proposal, *divergences, *own_logs;

  __device__ void operator()(Index column) const {
    const Index block = column / wave.width, places = wave.places(block);
    const auto draw = static_cast<int>(column % wave.width);
    double highest = -Wave::kLargestDouble, own_log = 0, sum = 0;
    for (Index place = 0; place < places; ++place) {
      const Index row = wave.row(block, place);
      if (own != nullptr && row == own[wave.source(block)]) own_log = wave.row_log(block, place, draw);
      const double log_weight = log(weights[row]);
      for (int term = 0; term < wave.terms; ++term)
        highest = fmax(highest, wave.log(block, place * wave.terms + term, draw) + log_weight);
    }
    const double mass = wave.mix(block, draw, highest, weights), log_mass = log(mass);
    for (Index list = 0; list < places * wave.terms; ++list) {
      const Index place = list / wave.terms;
      sum += weights[wave.row(block, place)] * wave.ratio(block, list, draw) *
             (wave.log(block, place * wave.terms, draw) - log_mass);
    }
    log_proposal[column] = highest + log_mass;
    divergences[column] = sum / mass;
    own_logs[column] = own != nullptr ? own_log - log_proposal[column] : 0;
  }
};

/// Leaves the surprises in place of the logarithms.
struct Score {
  Wave wave;
  const double *weights, *log_proposal;
  double* log_mixture;

  __device__ void operator()(Index column) const {
    const Index block = column / wave.width, lists = wave.places(block) * wave.terms;
    const auto draw = static_cast<int>(column % wave.width);
    const double mass = wave.mix(block, draw, log_proposal[column], weights);
    if (weights != nullptr) log_mixture[column] = log(mass);
    double surprise = 0;
    for (Index list = 0; list < wave.height; ++list) {
      if (list % wave.terms == 0) surprise = wave.log(block, list, draw) - log_mixture[column];
      if (list >= lists) wave.ratio(block, list, draw) = surprise = 0;
      wave.log(block, list, draw) = wave.ratio(block, list, draw) * surprise;
    }
  }
};

struct Read {
  Wave wave;
  const double* log_proposal;
  double* into;
  Index first_pair;

  __device__ void operator()(Index column) const {
    const Index block = column / wave.width, before = wave.starts[wave.source(block)] - first_pair;
    const auto draw = static_cast<int>(column % wave.width);
    for (Index place = 0; place < wave.places(block); ++place) {
      into[((before + place) * wave.blocks_each + (wave.first_block + block) % wave.blocks_each) *
               wave.width +
           draw] = wave.row_log(block, place, draw) - log_proposal[column];
    }
  }
};

/// A warp takes one list of one block. `products` has the sums of each block's surprises, and then of its
/// ratios.
struct AddRemainderSlopes {
  Wave wave;
  RowProgramView slopes;
  const double* constants;
  double* products;

  __device__ void operator()(const Machine& machine, Index i) const {
    const auto lane = static_cast<int>(i % kWarp);
    const Index list = i / kWarp % wave.height, block = i / kWarp / wave.height;
    if (list >= wave.places(block) * wave.terms) return;
    double* const line = products + (2 * block * wave.height + list) * wave.sloped + wave.features;
    for (int first = 0; first < wave.width; first += kWarp) {
      const int draw = smaller(first + lane, wave.width - 1);
      const bool counts = first + lane < wave.width;
      const double surprise = counts ? wave.log(block, list, draw) : 0,
                   ratio = counts ? wave.ratio(block, list, draw) : 0;
      const SlotValues values = wave.slots(constants, block, list, draw);
      for (Index row = 0; row < slopes.rows; ++row) {
        slopes.load(machine, row, values);
        machine.run();
        for (int k = 0; k < slopes.output_count; ++k) {
          const double of_surprise = sum_over_lanes(surprise * machine.output(k), kWarp),
                       of_ratio = sum_over_lanes(ratio * machine.output(k), kWarp);
          if (lane > 0) continue;
          double* const sum = line + slopes.outputs[row * slopes.output_count + k];
          sum[0] += of_surprise;
          sum[wave.height * wave.sloped] += of_ratio;
        }
      }
    }
  }
};

/// A row's place in a source's pattern.
struct Appearance {
  std::int32_t source, place;
};

/// A job is one number of RowSums. It adds its blocks in their order, so every run gives the same bits.
struct CollectSums {
  Wave wave;
  Index blocks;
  const Index* starts;  ///< Of each row's appearances.
  const Appearance* appearances;
  const double* products;
  double* sums;
  int slopes;

  __device__ void operator()(Index i) const {
    const Index list = i / (2 * slopes), row = list / wave.terms, last_block = wave.first_block + blocks;
    const Index half = i / slopes % 2 == 0 ? wave.height : 0;
    const Appearance* const own = appearances + starts[row];
    const Index count = starts[row + 1] - starts[row];
    double sum = 0;
    for (Index k = count_leading(count, [&](Index j) { return own[j].source < wave.source(0); }); k < count;
         ++k) {
      const Index first = Index{own[k].source} * wave.blocks_each;
      if (first >= last_block) break;
      for (Index block = larger(first, wave.first_block);
           block < smaller(first + wave.blocks_each, last_block); ++block)
        sum += products[(2 * (block - wave.first_block) * wave.height + half +
                         Index{own[k].place} * wave.terms + list % wave.terms) *
                            slopes +
                        i % slopes];
    }
    sums[i] += sum;
  }
};

/// A team takes one source.
struct MeanOverDraws {
  const double* values;
  double* means;
  int draws;

  __device__ void operator()(const BlockTeam& team, Index source) const {
    const double sum = team.sum(draws, [&](int draw) { return values[source * draws + draw]; });
    if (thread_index() == 0) means[source] = sum / draws;
  }
};

}  // namespace pirp::cuda
