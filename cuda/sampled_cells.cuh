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
};

/// The cells of one data set.
class Column {
 public:
  static constexpr double kLargestDouble = 0x1.fffffffffffffp1023;

  __device__ Column(const Wave& wave, Index column)
      : logs_(&wave.log(column / wave.width, 0, static_cast<int>(column % wave.width))),
        rows_(wave.rows + wave.starts[wave.source(column / wave.width)]),
        places_(static_cast<int>(wave.places(column / wave.width))),
        wave_(wave) {}

  [[nodiscard]] __device__ int places() const { return places_; }
  [[nodiscard]] __device__ int row(int place) const { return rows_[place]; }
  [[nodiscard]] __device__ double& log_of(int list) const { return logs_[Index{list} * wave_.width]; }
  [[nodiscard]] __device__ double& ratio_of(int list) const {
    return logs_[(wave_.height + list) * wave_.width];
  }

  [[nodiscard]] __device__ double highest_term(int place) const {
    double highest = -kLargestDouble;
#pragma unroll 1
    for (int term = 0; term < wave_.terms; ++term)
      highest = fmax(highest, log_of(place * wave_.terms + term));
    return highest;
  }

  /// Without bounds.
  [[nodiscard]] __device__ double row_log(int place) const {
    if (wave_.terms == 1) return log_of(place);
    const double highest = highest_term(place);
    double total = 0;
#pragma unroll 1
    for (int term = 0; term < wave_.terms; ++term)
      total += exp(bounded(log_of(place * wave_.terms + term) - highest));
    return highest + log(total);
  }

  /// Fills in the ratios, leaves each row's log ratio in its first list, and returns their mixture.
  __device__ double mix(double reference, const double* weights) const {
    double mass = kLeastMixture;
#pragma unroll 1
    for (int place = 0; place < places_; ++place) {
      double total = 0, last = 0;
#pragma unroll 1
      for (int list = place * wave_.terms; list < (place + 1) * wave_.terms; ++list)
        total += ratio_of(list) = exp(last = bounded(log_of(list) - reference));
      log_of(place * wave_.terms) = wave_.terms == 1 ? last : log(total);
      if (weights != nullptr) mass += weights[row(place)] * total;
    }
    return mass;
  }

 private:
  /// It keeps a NaN.
  __device__ static double bounded(double x) {
    return x < -kLargestLogRatio ? -kLargestLogRatio : x > kLargestLogRatio ? kLargestLogRatio : x;
  }

  double* logs_;
  const std::int32_t* rows_;
  int places_;
  const Wave& wave_;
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
    const Column cells(wave, column);
    const int own_row = own != nullptr ? own[wave.source(column / wave.width)] : -1;
    double highest = -Column::kLargestDouble, sum = 0;
#pragma unroll 1
    for (int place = 0; place < cells.places(); ++place) {
      if (cells.row(place) == own_row) own_logs[column] = cells.row_log(place);
      highest = fmax(highest, cells.highest_term(place) + log(weights[cells.row(place)]));
    }
    const double mass = cells.mix(highest, weights), log_mass = log(mass);
    log_proposal[column] = highest + log_mass;
    own_logs[column] = own != nullptr ? own_logs[column] - log_proposal[column] : 0;
#pragma unroll 1
    for (int place = 0; place < cells.places(); ++place) {
      const double factor = weights[cells.row(place)] * (cells.log_of(place * wave.terms) - log_mass);
#pragma unroll 1
      for (int term = 0; term < wave.terms; ++term) sum += factor * cells.ratio_of(place * wave.terms + term);
    }
    divergences[column] = sum / mass;
  }
};

/// Leaves the surprises in place of the logarithms.
struct Score {
  Wave wave;
  const double *weights, *log_proposal;
  double* log_mixture;

  __device__ void operator()(Index column) const {
    const Column cells(wave, column);
    const double mass = cells.mix(log_proposal[column], weights);
    if (weights != nullptr) log_mixture[column] = log(mass);
    int list = 0;
#pragma unroll 1
    for (int place = 0; place < cells.places(); ++place) {
      const double surprise = cells.log_of(list) - log_mixture[column];
#pragma unroll 1
      for (int term = 0; term < wave.terms; ++term, ++list)
        cells.log_of(list) = cells.ratio_of(list) * surprise;
    }
#pragma unroll 1
    for (; list < wave.height; ++list) cells.ratio_of(list) = 0;
  }
};

struct Read {
  Wave wave;
  const double* log_proposal;
  double* into;
  Index first_pair;

  __device__ void operator()(Index column) const {
    const Column cells(wave, column);
    const Index draws = Index{wave.blocks_each} * wave.width,
                before = wave.starts[wave.source(column / wave.width)] - first_pair;
    double* const first = into + before * draws + (wave.first_block * wave.width + column) % draws;
#pragma unroll 1
    for (int place = 0; place < cells.places(); ++place)
      first[place * draws] = cells.row_log(place) - log_proposal[column];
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
