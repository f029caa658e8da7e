// Simulated data sets, as the columns of a channel that is never stored.
//
// Each is drawn from a source, and q is the mixture of the sources. Row j has r_j = p_j / q in each column,
// which sums to about the number of columns. With m = sum of weight_j r_j, all that a solver needs are sums
// of r_j and of r_j log(r_j / m), alone or times the slope of log p_j.
#pragma once

#include <span>

#include "common/noise.hpp"
#include "common/sampled_program.hpp"

namespace pirp {

/// A ratio r is kept within exp(-this) and exp(this), which spares the sums infinities and denormals.
inline constexpr double kLargestLogRatio = 100;
/// Keeps the logarithm of a mixture finite.
inline constexpr double kLeastMixture = 1e-300;

struct DrawRequest {
  /// The least number of draws from one source. Any other is a power of two times this.
  static constexpr int kLeastDraws = 16;

  const Simulation& simulation;
  const Table& sources;  ///< The coefficients of each.
  int draws = kLeastDraws;
  std::uint64_t seed = 0;
  std::span<const std::uint32_t> sobol_directions;  ///< See NoiseStream. They outlive the data sets.
  bool is_kept = true;                              ///< Otherwise each pass draws them again.
  Index first_source = 0;  ///< Its number. A source's noise depends on that, and on the seed.
  /// A back end may draw so many times more data sets, and keep an even selection of them. It is a power of
  /// two, and above 1 only where they are kept, and have no remainders.
  int pool = 1;
};

/// The rows that matter to each source's data sets. The others count as 0 there.
struct Pattern {
  std::vector<Index> starts{0};
  std::vector<std::int32_t> rows;

  [[nodiscard]] Index sources() const { return std::ssize(starts) - 1; }
  [[nodiscard]] std::span<const std::int32_t> operator[](Index source) const {
    return std::span(rows).subspan(starts[source], starts[source + 1] - starts[source]);
  }
};

struct SampledRows {
  /// A row's likelihood is the sum of those of `terms` consecutive lists of coefficients.
  const Table& coefficients;
  int terms;
  const Pattern& pattern;

  [[nodiscard]] Index size() const { return coefficients.size() / terms; }
};

/// Means over each source's data sets.
struct SourceMeans {
  std::vector<double> divergence;  ///< Of the posterior from the weights: the sum of weight r log r.
  std::vector<double> own;         ///< log r of one row, without the bounds on it.
};

/// For each list of coefficients, `width` sums of r times the slope with respect to one of them, and then as
/// many of r log(r / m) times the same. The first slope is 1. For a term, r is its own part of the row's.
struct RowSums {
  Table table;

  [[nodiscard]] int width() const { return table.width / 2; }
  [[nodiscard]] std::span<const double> of_ratio(Index list) const { return table[list].first(width()); }
  [[nodiscard]] std::span<const double> of_surprise(Index list) const { return table[list].last(width()); }
};

/// No result depends on the number of threads.
class DataSets {
 public:
  virtual ~DataSets() = default;

  /// Makes q, which is 1 until then, the mixture of these rows. `own` names a row in each source's pattern,
  /// or is empty.
  virtual SourceMeans propose(const SampledRows& rows, std::span<const double> weights,
                              std::span<const std::int32_t> own) = 0;
  /// Makes m the mixture of these rows, unless there are no weights. Without slopes, the width is 1.
  virtual RowSums score(const SampledRows& rows, std::span<const double> weights, bool with_slopes) = 0;
  /// log r, without bounds: for each of these sources, for each row of its pattern, for each draw.
  virtual void read(const SampledRows& rows, Index first, Index last, std::span<double> into) = 0;

  /// By source, and then by draw.
  virtual void get_log_mixture(std::span<double> into) = 0;
  virtual void set_log_mixture(std::span<const double> logs) = 0;
};

}  // namespace pirp
