// For large n, a statistic of a sample is a sum of each draw's influence on it. The information in some
// statistics is then that part of the draws' scores which their influences explain.
#include <algorithm>
#include <set>

#include "host/asymptotics/fisher.hpp"
#include "host/asymptotics/law_rule.hpp"
#include "host/model/sample/sample.hpp"

namespace pirp::limits {
namespace {

using namespace model;

/// It has many divisors, so that a slice such as x[:n/3] is whole.
constexpr Index kLargeSample = 720'720'000'000;
/// A slice this short does not grow with n.
constexpr double kFewDraws = 1e5;
/// The population's median, in a place that no observation uses.
constexpr int kMedian = kFirstOutput;

Sample large_sample(const Instance& instance, Index size) {
  Instance large = instance;
  large.n = size;
  large.scope.names["n"] = static_cast<double>(size);
  read_sample(instance);
  try {
    return read_sample(large);
  } catch (const InputError&) {
    throw NoAnswer("the statistics are not defined for every large n");
  }
}

class SampleFisher : public Fisher {
 public:
  SampleFisher(const Instance& instance, const Values& typical, int level)
      : dimension_(instance.dimension),
        size_(kLargeSample << level),
        whole_(instance.spec.observation->role == Role::kTarget),
        sample_(large_sample(instance, size_)),
        unknowns_(unknowns(instance)) {
    const Law& law = sample_.draw;
    refuse_moving_support(law, instance, typical, instance.spec.observation->name);
    used = law.parents();
    choose_statistics();
    std::vector<Expr> integrands;
    const std::optional<Expr> centre = centre_of_symmetry(law);
    const Expr median = centre.value_or(Expr::variable(kMedian));
    for (std::size_t i = 0; i < sample_.summaries.size(); ++i) {
      const Summary& summary = sample_.summaries[i];
      const bool needed = summary_variable(i).uses(needed_);
      has_median_ |= needed && summary.rank > 0;
      integrands.push_back(!needed ? 0 : summary.rank > 0 ? median < law.variable : summary.feature);
    }
    for (const int variable : unknowns_)
      integrands.push_back(derivative(law.log_density, Expr::variable(variable)));
    rule_.emplace(law, integrands, instance.region, level);
    at_median_ = Function({median, substitute(law.log_density, {{law.variable, median}})});
    if (has_median_ && !centre) {
      plain_.emplace(law, std::vector{law.variable}, instance.region, level);
      if (law.tails) below_median_ = Function(substitute(law.tails->below, {{law.variable, median}}));
    }
    if (whole_) prepare_moments(instance, typical, level);
    Values values = typical;
    standard_errors_ = lengths(influences_and_scores(linearize(values)));
  }

  [[nodiscard]] LocalInformation at(Values values) const override {
    const Linear linear = linearize(values);
    const Index statistics = std::ssize(statistics_), count = std::ssize(unknowns_);
    Table vectors = influences_and_scores(linear);
    Table scores{vectors.width, {vectors.values.begin() + statistics * vectors.width, vectors.values.end()}};
    std::vector<double> floors = lengths(vectors);
    for (double& floor : floors) floor *= 1e-13;
    const Table parts = orthogonalize(vectors, statistics, floors);

    Table both = zeros(count, statistics + 1), side = both, paper = both;
    for (Index k = 0; k < count; ++k) {
      for (Index i = 0; i < statistics; ++i) {
        const double part = parts[i][statistics + k];
        both[k][i] = std::abs(part) < 1e3 * floors[statistics + k] ? 0 : part;
        if (i < sides_) side[k][i] = both[k][i];
        if (i < sides_ || parts[i][i] == 0) continue;
        // The slope of T's own mean, whitened by its variance given S.
        double slope = 0, sizes = 0;
        for (Index j = 0; j <= i; ++j) {
          slope += parts[j][i] * (both[k][j] - (j < sides_ ? 0 : paper[k][j]));
          sizes += std::abs(parts[j][i] * both[k][j]);
        }
        const double rounding = 1e3 * floors[statistics + k] * parts[i][i] + 1e-10 * sizes;
        paper[k][i] = std::abs(slope) < rounding ? 0 : slope / parts[i][i];
      }
    }
    if (whole_) both = paper = stacked({}, scores, 1);
    return {{{1, unexplained(both, dimension_), unexplained(side, dimension_)}},
            unexplained(paper, dimension_)};
  }

  [[nodiscard]] std::vector<double> centres(Values values, bool side_only) const override {
    std::vector<double> found;
    if (moments_ && !side_only) {
      const LawRule::Nodes nodes = moments_->at(values);
      for (int k = 0; k < nodes.values.width; ++k) found.push_back(nodes.mean(k));
      return found;
    }
    const Linear linear = linearize(values);
    for (Index i = 0; i < (side_only ? sides_ : std::ssize(statistics_)); ++i) {
      // A centre far within one standard error of 0 is rounding.
      found.push_back(
          std::abs(linear.slopes[i].back()) < 1e-5 * standard_errors_[i] ? 0 : linear.slopes[i].back());
    }
    return found;
  }

 private:
  struct Linear {
    LawRule::Nodes nodes;
    std::vector<double> means;  ///< Of each integrand.
    Table slopes;               ///< Of each statistic in the sum of each integrand, and then its centre.
  };

  void choose_statistics() {
    Mask many = 0;
    std::set<Index> borders = {0, size_};
    for (std::size_t i = 0; i < sample_.summaries.size(); ++i) {
      if (sample_.summaries[i].count() > kFewDraws) many |= summary_variable(i).mask();
      borders.insert({sample_.summaries[i].first, sample_.summaries[i].last});
    }
    borders_.assign(borders.begin(), borders.end());
    for (const SampleStatistic& statistic : sample_.statistics) {
      if (whole_ && statistic.role == Role::kTarget) continue;
      const bool settles = statistic.value.uses(many);
      if (statistic.role == Role::kAveraged) (settles ? settled_side : unsettled_side) = used;
      if (!settles) continue;
      if (statistic.role == Role::kFixed) {
        throw NoAnswer(statistic.name +
                       " is fixed, but the theory fixes only statistics of a few first draws");
      }
      std::vector<Expr> row;
      for (std::size_t i = 0; i < sample_.summaries.size(); ++i) {
        const Summary& summary = sample_.summaries[i];
        const bool middle = std::abs(summary.rank - summary.count() / 2) < 2 && summary.count() > kFewDraws;
        if (statistic.value.uses(summary_variable(i)) && summary.rank > 0 &&
            (!middle || sample_.draw.discrete)) {
          throw NoAnswer(statistic.name + " is not asymptotically normal");
        }
        row.push_back(derivative(statistic.value, summary_variable(i)));
      }
      row.push_back(statistic.value);
      statistics_.emplace_back(row);
      names_.push_back(statistic.name);
      needed_ |= statistic.value.mask();
      sides_ += statistic.role == Role::kAveraged ? 1 : 0;
    }
  }

  /// The whole sample settles on its law, which some moments stand for.
  void prepare_moments(const Instance& instance, const Values& typical, int level) {
    const Expr& x = sample_.draw.variable;
    const LawRule::Nodes nodes = LawRule(sample_.draw, {x}, instance.region, level).at(typical);
    const double centre = nodes.quantile(0.4), spread = nodes.quantile(0.9) - nodes.quantile(0.1);
    const Expr feature = Expr(Op::kAtan, (x - centre) / (spread > 0 ? spread : 1));
    std::vector<Expr> powers;
    for (int k = 1; k <= 2 * std::ssize(unknowns_) + 1; ++k) powers.push_back(pow(feature, k));
    moments_.emplace(sample_.draw, powers, instance.region, level);
  }

  /// Sets the median by Newton's method.
  void find_median(Values& values) const {
    const LawRule::Nodes nodes = plain_->at(values);
    const auto median = std::ranges::find_if(sample_.summaries, [](const Summary& s) { return s.rank > 0; });
    const double spread = nodes.quantile(0.8) - nodes.quantile(0.2);
    values[kMedian] = nodes.quantile(0.5);
    for (double miss = 1, round = 0; std::abs(miss) > 1e-7 && round < 30; ++round) {
      double here[2];
      at_median_(values, here);
      miss = below_median_.outputs() > 0 ? 0.5 - below_median_(values)
                                         : rule_->at(values).mean(median - sample_.summaries.begin()) - 0.5;
      values[kMedian] += std::clamp(miss / std::exp(here[1] - nodes.log_total), -spread / 4, spread / 4);
    }
  }

  [[nodiscard]] Linear linearize(Values& values) const {
    if (plain_) find_median(values);
    const Index summaries = std::ssize(sample_.summaries);
    Linear linear{rule_->at(values), {}, zeros(std::ssize(statistics_), summaries + 1)};
    for (int k = 0; k < linear.nodes.values.width; ++k) linear.means.push_back(linear.nodes.mean(k));
    double median[2] = {};
    if (has_median_) at_median_(values, median);
    for (Index i = 0; i < summaries; ++i) {
      const Summary& summary = sample_.summaries[i];
      values[kFirstScratch + i] = summary.rank > 0 ? median[0] : summary.count() * linear.means[i];
    }
    for (Index j = 0; j < linear.slopes.size(); ++j) {
      statistics_[j](values, linear.slopes[j]);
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
  [[nodiscard]] Table influences_and_scores(const Linear& linear) const {
    const Table& cells = linear.nodes.values;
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
  void refuse_heavy_tails(const Table& vectors, const LawRule::Nodes& nodes) const {
    for (std::size_t j = 0; j < names_.size() && !sample_.draw.discrete && !nodes.weights.empty(); ++j) {
      const std::span<const double> influence = vectors[static_cast<Index>(j)];
      const double fringe = (nodes.weights.front() < 1e-12 ? std::pow(influence.front(), 2) : 0) +
                            (nodes.weights.back() < 1e-12 ? std::pow(influence.back(), 2) : 0);
      if (fringe > 1e-3 * dot(influence, influence)) {
        throw NoAnswer("the integral for the variance of " + names_[j] + " diverges");
      }
    }
  }

  int dimension_;
  Index size_;
  bool whole_, has_median_ = false;
  Sample sample_;
  std::vector<int> unknowns_;
  std::vector<Index> borders_;
  std::vector<Function> statistics_;  ///< Those that settle, S first: each one's slopes, and its value.
  std::vector<std::string> names_;
  std::vector<double> standard_errors_;  ///< At typical parameters.
  Index sides_ = 0;
  Mask needed_ = 0;  ///< The summaries that they use.
  std::optional<LawRule> rule_, plain_, moments_;
  Function at_median_, below_median_;
};

}  // namespace

std::unique_ptr<Fisher> fisher_of_sample(const Instance& instance, const Values& typical, int level) {
  return std::make_unique<SampleFisher>(instance, typical, level);
}

}  // namespace pirp::limits
