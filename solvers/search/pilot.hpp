// A few data sets from each point, which show how the points lie to one another.
#pragma once

#include "common/run_context.hpp"
#include "host/numerics/discrete_measure.hpp"
#include "pirp/error.hpp"
#include "solvers/search/sampled_model.hpp"

namespace pirp::search {

using numerics::DiscreteMeasure;

/// For each row, the sources whose data sets it matters to, ascending.
using Neighbours = std::vector<std::vector<std::int32_t>>;

/// Row by row.
void add_neighbours(const Neighbours& more, Neighbours& into);

Pattern pattern_of(const Neighbours& neighbours, Index sources);
/// Each of the rows at each source.
Pattern full_pattern(Index rows, Index sources);

/// Some data sets of a point are NaN. SampledModel::explain_undefined() says it better.
class UndefinedDraws : public InputError {
 public:
  explicit UndefinedDraws(std::span<const double> point)
      : InputError("a law is invalid, or cannot be simulated, for some data; narrow the ranges"),
        point(to_point(point)) {}

  Point point;
};

class Pilot {
 public:
  static constexpr int kDraws = DrawRequest::kLeastDraws;

  /// `owners` are the coefficients of the points that the sources belong to.
  Pilot(const Simulator& simulator, const Table& owners, const Sources& sources, std::uint64_t seed,
        const RunContext& context);

  /// The first owner with a data set that is NaN. No comparison with it means anything.
  [[nodiscard]] std::optional<Index> undefined_owner() const { return undefined_owner_; }

  /// A row is left out where its likelihood is always below exp(-depth) of the owner's, and of its own best.
  /// There is one depth, or one for each row.
  [[nodiscard]] Neighbours neighbours(const Table& coefficients, int terms,
                                      std::span<const double> depths) const;
  /// The same for the owners or the sources themselves. A wide law's few draws may all miss a narrow one, so
  /// each is also a neighbour of its neighbours.
  [[nodiscard]] Neighbours mutual_neighbours(const Table& coefficients, int terms,
                                             std::span<const double> depths) const;

  /// The rows that could have made none of the data sets. Columns from these sources would show nothing of
  /// them.
  [[nodiscard]] std::vector<Index> strangers(const Table& coefficients, int terms) const;

  /// For each row, the owners within a distance of it, as the root mean square of their log-likelihood ratio.
  /// `widest` is raised to the greatest distance that is seen.
  [[nodiscard]] std::vector<std::vector<std::pair<Index, double>>> owners_near(const Table& coefficients,
                                                                               int terms, double distance,
                                                                               double& widest) const;

 private:
  /// Shows a summary of log(p / the owner's p) over each source's draws, for each row in turn.
  template <class Summary, class Visit>
  void compare(const Table& coefficients, int terms, Summary&& summary, Visit&& visit) const;

  const RunContext& context_;
  Index sources_;
  int each_;
  std::unique_ptr<DataSets> data_;
  std::optional<Index> undefined_owner_;
};

/// Merges each atom into a heavier one, if they are within so many standard errors. Where all the atoms are
/// within a few of one another, that distance shrinks in proportion. Returns the number of each that is kept.
/// Throws UndefinedDraws.
std::vector<Index> merge_close(Simulator& simulator, DiscreteMeasure& atoms, double distance,
                               std::uint64_t seed, const RunContext& context);

}  // namespace pirp::search
