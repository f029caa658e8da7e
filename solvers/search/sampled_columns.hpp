// A channel whose columns are data sets drawn from some atoms, with a row for any point.
//
// A row is r = p / q over its sum Z, where q is the mixture that the data sets came from. That is a channel
// in its own right, which tends to the model's as the draws grow. Under weights w, with m the sum of w r / Z,
//
//     R = (the sum of r log(r / m)) / Z - log Z,
//
// and its slope is the covariance, under the row, of log(r / m) with the slope of log p.
#pragma once

#include "common/backend.hpp"
#include "solvers/search/pilot.hpp"

namespace pirp::search {

/// For each simulator, where some rows matter. It goes on serving as they move by a standard error or so.
struct Neighbourhood {
  std::vector<Neighbours> neighbours;
  std::vector<Pattern> patterns;

  /// A row may be listed several times.
  [[nodiscard]] Neighbourhood of_rows(std::span<const Index> rows) const;
  /// Each row gains the neighbours that it has in another.
  void unite(const Neighbourhood& other);
  void append(const Neighbourhood& more);
};

struct Scores {
  double information = 0;
  std::vector<double> weights;
  std::vector<double> values;  ///< R
  /// The share of each row's mass that its neighbourhood's columns seem to hold. It is 1, but for noise.
  std::vector<double> coverage;
  Table slopes;  ///< If they were asked for.
};

struct ColumnSettings {
  int draws;  ///< From each atom.
  int level;
  double depth;  ///< As in Pilot::neighbours().
  double accuracy;
  std::uint64_t seed;
};

class SampledColumns {
 public:
  /// Keeps references to the model and the context, and counts its passes over the data sets.
  SampledColumns(SampledModel& model, const DiscreteMeasure& atoms, const ColumnSettings& settings,
                 const RunContext& context, Index& passes);

  /// About what a search needs, even if the data sets are drawn again for each pass.
  static Index least_bytes(Index atoms, Index draws) { return atoms * (draws * 48 + 6000); }

  [[nodiscard]] SampledModel& model() const { return model_; }
  [[nodiscard]] Simulator& simulator() const { return *parts_[0].simulator; }
  /// Of the atoms that the data sets came from.
  [[nodiscard]] const Neighbourhood& own_neighbourhood() const { return own_; }
  [[nodiscard]] Neighbourhood neighbourhood(const Table& points) const;
  /// Those of the points whose rows hold nothing on these columns.
  [[nodiscard]] Table strangers(const Table& points) const;
  /// Of one pass.
  [[nodiscard]] double cells(const Neighbourhood& around) const;

  /// Makes this the prior that score() is under.
  Scores set_prior(const DiscreteMeasure& prior, const Neighbourhood& around);
  /// The slopes are those of R.
  Scores score(const Table& points, const Neighbourhood& around, bool with_slopes);

  /// Weights that are in proportion to masses * Z take one pass, where given ones take two.
  [[nodiscard]] std::vector<double> masses_of(const DiscreteMeasure& prior, const Neighbourhood& around);
  /// The slopes are those of the information. It sets the prior too.
  Scores score_masses(const Table& points, std::span<const double> masses, const Neighbourhood& around);

  /// The rows at these points, for the solvers of any channel. It refers to these columns, and changes their
  /// prior.
  std::unique_ptr<Channel> channel(const Table& points, const Neighbourhood& around);

  /// One term of the information.
  struct Part {
    std::unique_ptr<Simulator> simulator;
    std::unique_ptr<Pilot> pilot;
    std::unique_ptr<DataSets> data;
    Index sources = 0;
    int draws = 0;  ///< From each source.
    double log_total = 0;
  };

 private:
  /// Adds one part's share. Without masses, it scores under the prior that is set.
  void add_scores(std::size_t part, const Table& points, const Neighbourhood& around,
                  std::span<const double> masses, bool with_slopes, Scores& into);
  std::vector<double> masses_of(std::size_t part, const DiscreteMeasure& prior, const Neighbourhood& around);

  SampledModel& model_;
  std::shared_ptr<Backend> card_;
  std::vector<Part> parts_;
  Neighbourhood own_;
  double depth_;
  Index& passes_;
};

/// The sums of each row's ratios and of its surprises, over its terms.
std::pair<double, double> row_totals(const RowSums& sums, Index row, int terms);

/// How deep each atom's neighbourhood must be: a heavy one matters further into a light one's data sets.
std::vector<double> depths_for(std::span<const double> weights, double depth);

/// A card, if one would make so many passes over these rows faster. Otherwise null.
std::shared_ptr<Backend> card_for(const Simulator& simulator, Index cells, Index passes,
                                  const RunContext& context);

}  // namespace pirp::search
