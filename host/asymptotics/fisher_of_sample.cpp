// For large n, a statistic of a sample is a sum of each draw's influence on it. The information in some
// statistics is then that part of the draws' scores which their influences explain:
//
//     J = Cov(score, influence) Var(influence)^-1 Cov(influence, score) = D eta' Omega^-1 D eta.
//
// So influences and scores are laid out as vectors over a quadrature rule, whose inner products are their
// covariances, and a QR factorisation gives the root of J without forming Omega. With S first, the leading
// rows of R are the root of J_S. A sum's influence comes from the delta method, and a median's from the
// representation of Bahadur (1966).
#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "host/asymptotics/assumptions.hpp"
#include "host/asymptotics/fisher.hpp"
#include "host/asymptotics/law_rule.hpp"
#include "host/model/quadrature/feature_edges.hpp"
#include "host/model/sample/sample.hpp"
#include "host/numerics/qr.hpp"
#include "host/numerics/square_roots.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

/// It has many divisors, so that a slice such as x[:n/3] is whole.
constexpr Index kLargeSample = 720'720'000'000;
/// A slice this short does not grow with n.
constexpr double kFewDraws = 1e5;
/// At that size, noise that settles is a far smaller share of a step than this.
constexpr double kLargestShareOfStep = 1e-2;
/// The population's median, in a place that no observation uses.
constexpr int kMedian = kFirstOutput;
/// A statistic adds nothing if the earlier ones explain all but this share of its influence.
constexpr double kRedundant = 1e-13;
/// A component below this share of its score, or a sum below this share of its terms, is rounding.
constexpr double kNegligibleComponent = 1e-10;
/// So is a centre within this many standard errors of 0.
constexpr double kNegligibleCentre = 1e-5;
/// A variance is infinite if outermost nodes that are this light still give the second share of it.
constexpr double kTailNode = 1e-12, kHeavyTailShare = 1e-3;
/// Newton's method for the median takes its last step once the mass below is within this of a half.
constexpr double kMedianTolerance = 1e-7;
constexpr int kMostMedianSteps = 30;

Sample large_sample(const Instance& instance, Index size) {
  Instance large = instance;
  large.n = size;
  large.scope.names["n"] = static_cast<double>(size);
  read_sample(instance);
  try {
    return read_sample(large);
  } catch (const InputError&) {
    throw NotComputable("the statistics are not defined for every large n");
  }
}

class SampleFisher : public Fisher {
 public:
  SampleFisher(const Instance& instance, const Values& typical, int level)
      : dimension_(instance.dimension),
        size_(kLargeSample << level),
        whole_(instance.spec.observations[0].role == Role::kTarget),
        sample_(large_sample(instance, size_)),
        unknowns_(unknowns(instance)) {
    const Law& law = sample_.draw;
    refuse_moving_support(law, instance, typical, instance.spec.observations[0].name);
    used = law.parents();
    choose_statistics();
    std::vector<Expr> integrands;
    const std::optional<Expr> centre = centre_of_symmetry(law);
    const Expr median = centre.value_or(Expr::variable(kMedian));
    for (std::size_t i = 0; i < sample_.summaries.size(); ++i) {
      const Summary& summary = sample_.summaries[i];
      const bool needed = summary_variable(i).uses(needed_);
      if (needed && summary.rank > 0) median_summary_ = static_cast<int>(i);
      integrands.push_back(!needed ? 0 : summary.rank > 0 ? median < law.variable : summary.feature);
    }
    for (const int variable : unknowns_)
      integrands.push_back(derivative(law.log_density, Expr::variable(variable)));
    place_rule(integrands, instance.region, level);
    at_median_ = Function({median, substitute(law.log_density, {{law.variable, median}})});
    if (has_median() && !centre) {
      plain_.emplace(law, std::vector{law.variable}, instance.region, level);
      if (law.tails) below_median_ = Function(substitute(law.tails->below, {{law.variable, median}}));
    }
    if (whole_) prepare_moments(instance, typical, level);
    Values values = typical;
    standard_errors_ = norms(influences_and_scores(linearize(values)));
  }

  [[nodiscard]] LocalInformation at(Values values) const override {
    const Linearization linear = linearize(values);
    const Index statistics = std::ssize(statistics_), count = std::ssize(unknowns_);
    Table vectors = influences_and_scores(linear);
    const Table scores{vectors.width,
                       {vectors.values.begin() + statistics * vectors.width, vectors.values.end()}};
    const Table r = orthogonalize(vectors, statistics, norms(vectors, kRedundant));

    // The spare column keeps a root from being empty.
    Table both = zeros(count, statistics + 1), side = both, pirp = both;
    for (Index k = 0; k < count; ++k) {
      const double negligible = kNegligibleComponent * norm(scores[k]);
      for (Index i = 0; i < statistics; ++i) {
        const double component = r[i][statistics + k];
        both[k][i] = std::abs(component) < negligible ? 0 : component;
        if (i < sides_) side[k][i] = both[k][i];
      }
      whiten_own_slopes(r, both[k], negligible, pirp[k]);
    }
    if (whole_) both = pirp = weighted_sum({}, scores, 1);
    return {{{1, {schur_complement(both, dimension_)}, {schur_complement(side, dimension_)}}},
            schur_complement(pirp, dimension_)};
  }

  [[nodiscard]] std::vector<double> centres(Values values, bool side_only) const override {
    std::vector<double> found;
    if (moments_ && !side_only) {
      const DiscreteMeasure nodes = moments_->at(values);
      for (int k = 0; k < nodes.points.width; ++k) found.push_back(nodes.mean(k));
      return found;
    }
    const Linearization linear = linearize(values);
    for (Index i = 0; i < (side_only ? sides_ : std::ssize(statistics_)); ++i) {
      found.push_back(std::abs(linear.slopes[i].back()) < kNegligibleCentre * standard_errors_[i]
                          ? 0
                          : linear.slopes[i].back());
    }
    return found;
  }

 private:
  /// The statistics, expanded to first order around their centres.
  struct Linearization {
    DiscreteMeasure nodes;
    std::vector<double> means;  ///< Of each integrand.
    Table slopes;               ///< Of each statistic in the sum of each integrand, and then its centre.
  };

  [[nodiscard]] bool has_median() const { return median_summary_ >= 0; }

  /// Its panels end at the steps and the narrow features of what is summed.
  void place_rule(const std::vector<Expr>& integrands, const Region& region, int level) {
    Law law = sample_.draw;
    std::vector<Expr> features;
    for (std::size_t i = 0; i < sample_.summaries.size(); ++i) {
      if (summary_variable(i).uses(needed_))
        law.add_breaks_of(features.emplace_back(sample_.summaries[i].feature));
    }
    std::vector<double> edges;
    if (!law.discrete && std::ranges::any_of(features, may_have_features))
      edges = feature_edges(OutputGrid(law, region), features);
    rule_.emplace(law, integrands, region, level, edges);
  }

  /// One parameter's vector in the root of the PIRP's matrix: the slopes of T's own means, whitened by their
  /// variance given S. The slopes are R' `both`, and that variance is R_TT' R_TT, so this solves
  /// R_TT' x = slopes by substitution, and drops what cancels to rounding on the way.
  void whiten_own_slopes(const Table& r, std::span<const double> both, double negligible,
                         std::span<double> x) const {
    for (Index i = sides_; i < r.size(); ++i) {
      if (r[i][i] == 0) continue;
      double slope = 0, sizes = 0;
      for (Index j = 0; j <= i; ++j) {
        slope += r[j][i] * (both[j] - x[j]);
        sizes += std::abs(r[j][i] * both[j]);
      }
      if (std::abs(slope) < negligible * r[i][i] + kNegligibleComponent * sizes) continue;
      x[i] = slope / r[i][i];
    }
  }

  /// Keeps the statistics that settle, and finds the slices of the draws that their summaries tell apart.
  void choose_statistics() {
    Mask growing = 0;
    std::set<Index> borders = {0, size_};
    for (std::size_t i = 0; i < sample_.summaries.size(); ++i) {
      if (sample_.summaries[i].count() > kFewDraws) growing |= summary_variable(i).mask();
      borders.insert({sample_.summaries[i].first, sample_.summaries[i].last});
    }
    borders_.assign(borders.begin(), borders.end());
    for (const SampleStatistic& statistic : sample_.statistics) {
      if (whole_ && statistic.role == Role::kTarget) continue;
      const bool settles = statistic.value.uses(growing);
      if (statistic.role == Role::kAveraged) (settles ? settled_side : unsettled_side) = used;
      if (settles) refuse_fine_steps(statistic.value, growing);
      if (settles) add_statistic(statistic);
    }
  }

  /// A step hides a slope. That is right where the noise comes to lie within one step, as in floor(mean(x)),
  /// and wrong where it spans many, as in floor(sum(x)).
  void refuse_fine_steps(const Expr& statistic, Mask growing) const {
    for (const Expr& node : all_nodes({&statistic, 1})) {
      for (std::size_t i = 0; node.is(Op::kFloor) && i < sample_.summaries.size(); ++i) {
        const Summary& summary = sample_.summaries[i];
        if (!summary_variable(i).uses(growing)) continue;
        const double noise = std::pow(summary.count(), summary.rank > 0 ? -0.5 : 0.5);
        const Expr slope = derivative(node[0], summary_variable(i));
        if (!slope.is_constant() || std::abs(slope.value()) * noise > kLargestShareOfStep)
          throw NotComputable(
              "a statistic is rounded; leave the rounding out if it is fine beside the noise");
      }
    }
  }

  void add_statistic(const SampleStatistic& statistic) {
    if (statistic.role == Role::kFixed)
      throw NotComputable(statistic.name +
                          " is fixed, but the theory fixes only statistics of a few first draws");
    std::vector<Expr> row;
    for (std::size_t i = 0; i < sample_.summaries.size(); ++i) {
      const Summary& summary = sample_.summaries[i];
      const bool is_median = std::abs(summary.rank - summary.count() / 2) < 2 && summary.count() > kFewDraws;
      if (statistic.value.uses(summary_variable(i)) && summary.rank > 0 &&
          (!is_median || sample_.draw.discrete))
        throw NotComputable(statistic.name + " is not asymptotically normal");
      row.push_back(derivative(statistic.value, summary_variable(i)));
    }
    row.push_back(statistic.value);
    statistics_.emplace_back(row);
    names_.push_back(statistic.name);
    needed_ |= statistic.value.mask();
    sides_ += statistic.role == Role::kAveraged ? 1 : 0;
  }

  /// The whole sample settles on its law. The moments of a bounded feature stand for that: 2d + 1 of them are
  /// enough to tell apart the points of d dimensions, and an odd centre keeps symmetry from zeroing any.
  void prepare_moments(const Instance& instance, const Values& typical, int level) {
    const Expr& x = sample_.draw.variable;
    const DiscreteMeasure nodes = LawRule(sample_.draw, {x}, instance.region, level).at(typical);
    const double centre = nodes.quantile(0.4), spread = nodes.quantile(0.9) - nodes.quantile(0.1);
    const Expr feature = Expr(Op::kAtan, (x - centre) / (spread > 0 ? spread : 1));
    std::vector<Expr> powers;
    for (int k = 1; k <= 2 * std::ssize(unknowns_) + 1; ++k) powers.push_back(pow(feature, k));
    moments_.emplace(sample_.draw, powers, instance.region, level);
  }

  /// Sets the median by Newton's method, with steps of at most a quarter of the spread.
  void find_median(Values& values) const {
    const DiscreteMeasure nodes = plain_->at(values);
    const double spread = nodes.quantile(0.8) - nodes.quantile(0.2);
    values[kMedian] = nodes.quantile(0.5);
    for (double miss = 1, round = 0; std::abs(miss) > kMedianTolerance && round < kMostMedianSteps; ++round) {
      double here[2];
      at_median_(values, here);
      miss = below_median_.outputs() > 0 ? 0.5 - below_median_(values)
                                         : rule_->at(values).mean(median_summary_) - 0.5;
      values[kMedian] += std::clamp(miss / std::exp(here[1] - nodes.log_total), -spread / 4, spread / 4);
    }
  }

  [[nodiscard]] Linearization linearize(Values& values) const {
    if (plain_) find_median(values);
    const Index summaries = std::ssize(sample_.summaries);
    Linearization linear{rule_->at(values), {}, zeros(std::ssize(statistics_), summaries + 1)};
    for (int k = 0; k < linear.nodes.points.width; ++k) linear.means.push_back(linear.nodes.mean(k));
    double median[2] = {};
    if (has_median()) at_median_(values, median);
    for (Index i = 0; i < summaries; ++i) {
      const Summary& summary = sample_.summaries[i];
      values[kFirstScratch + i] = summary.rank > 0 ? median[0] : summary.count() * linear.means[i];
    }
    for (Index j = 0; j < linear.slopes.size(); ++j) {
      statistics_[j](values, linear.slopes[j]);
      // The slope of a logarithm would not show it.
      if (std::isnan(linear.slopes[j].back()) && !std::isnan(norm(linear.means)))
        throw NotComputable(names_[j] + " is undefined at the value that it would settle on");
      for (Index i = 0; i < summaries; ++i) {
        // Bahadur: each draw above the median raises it by 1 / (count * density).
        const Summary& summary = sample_.summaries[i];
        if (summary.rank > 0)
          linear.slopes[j][i] /= summary.count() * std::exp(median[1] - linear.nodes.log_total);
      }
    }
    return linear;
  }

  /// One vector per statistic and then per unknown, with an entry for each node in each slice of the draws.
  [[nodiscard]] Table influences_and_scores(const Linearization& linear) const {
    const Table& cells = linear.nodes.points;
    const Index nodes = std::max<Index>(cells.size(), 1), summaries = std::ssize(sample_.summaries);
    const Index statistics = std::ssize(statistics_);
    Table vectors = zeros(statistics + std::ssize(unknowns_), nodes * (std::ssize(borders_) - 1));
    for (Index slice = 0; slice + 1 < std::ssize(borders_); ++slice) {
      const auto draws = static_cast<double>(borders_[slice + 1] - borders_[slice]);
      for (Index node = 0; node < cells.size(); ++node) {
        const double scale = std::sqrt(draws * linear.nodes.weights[node]);
        const auto deviation = [&](Index k) { return scale * (cells[node][k] - linear.means[k]); };
        for (Index i = 0; i < summaries; ++i) {
          const Summary& summary = sample_.summaries[i];
          if (borders_[slice] < summary.first || borders_[slice] >= summary.last) continue;
          for (Index j = 0; j < statistics; ++j)
            vectors[j][slice * nodes + node] += linear.slopes[j][i] * deviation(i);
        }
        for (Index k = 0; draws > kFewDraws && k < std::ssize(unknowns_); ++k) {
          vectors[statistics + k][slice * nodes + node] = deviation(summaries + k) / std::sqrt(size_);
        }
      }
    }
    refuse_heavy_tails(vectors, linear.nodes);
    return vectors;
  }

  /// A variance to which the outermost nodes still contribute is infinite.
  void refuse_heavy_tails(const Table& vectors, const DiscreteMeasure& nodes) const {
    for (std::size_t j = 0; j < names_.size() && !sample_.draw.discrete && !nodes.weights.empty(); ++j) {
      const std::span<const double> influence = vectors[static_cast<Index>(j)];
      double fringe = 0;
      for (std::size_t first = 0; first < influence.size(); first += nodes.weights.size()) {
        const std::span<const double> slice = influence.subspan(first, nodes.weights.size());
        if (nodes.weights.front() < kTailNode) fringe += slice.front() * slice.front();
        if (nodes.weights.back() < kTailNode) fringe += slice.back() * slice.back();
      }
      if (fringe > kHeavyTailShare * dot(influence, influence)) {
        throw NotComputable("the integral for the variance of " + names_[j] + " diverges");
      }
    }
  }

  int dimension_;
  Index size_;
  bool whole_;               ///< T is the whole sample.
  int median_summary_ = -1;  ///< A median that settles, if there is one.
  Sample sample_;
  std::vector<int> unknowns_;
  std::vector<Index> borders_;
  std::vector<Function> statistics_;  ///< Those that settle, S first: each one's slopes, and its value.
  std::vector<std::string> names_;
  std::vector<double> standard_errors_;  ///< At typical parameters.
  Index sides_ = 0;                      ///< How many of them are S.
  Mask needed_ = 0;                      ///< The summaries that they use.
  /// For the summaries' features and the scores, for the draw itself, and for the moments.
  std::optional<LawRule> rule_, plain_, moments_;
  Function at_median_;     ///< The median, and the log density there.
  Function below_median_;  ///< The mass below it, where that has a closed form.
};

}  // namespace

std::unique_ptr<Fisher> fisher_of_sample(const Instance& instance, const Values& typical, int level) {
  return std::make_unique<SampleFisher>(instance, typical, level);
}

}  // namespace pirp::asymptotics
