// The information in T over n, as n grows, for each group.
#include <fmt/format.h>

#include <numeric>

#include "host/asymptotics/assumptions.hpp"
#include "host/asymptotics/ordered/group_information.hpp"
#include "host/asymptotics/ranks.hpp"
#include "host/model/joint.hpp"
#include "host/model/quadrature/mass_profile.hpp"
#include "host/numerics/preimages.hpp"
#include "host/numerics/qr.hpp"
#include "host/numerics/vectors.hpp"
#include "pirp/error.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

/// Below this share of its column, a parameter counts as explained by the others. Above the second, an anchor
/// is so well conditioned that no better one is looked for.
constexpr double kExplainedShare = 1e-7, kAmpleShare = 100 * GroupInformation::kStrictShare;
/// In a logarithm: two levels are wanted to agree to the first, and a value is given if they do to the
/// second.
constexpr double kLevelTolerance = 1e-7, kUsableLevelError = 1e-5;
constexpr int kLastLevel = 5;
/// Points that the statistics cannot tell apart are looked for within so many parameters, and this far out.
constexpr int kMostSearched = 3;
constexpr double kSearchRadius = 2.5;

bool is_finite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

/// The information at one level, by the quickest method that applies.
class Level {
 public:
  Level(const Instance& instance, int level, const RunContext& context) {
    const Spec& spec = instance.spec;
    Values typical{};
    if (!instance.is_wide()) std::ranges::copy(generic_parameters(instance)[0], typical.begin());
    const bool is_repeated = !grows_with_n(spec);
    if (instance.observation && !spec.needed(spec.statistics).empty()) {
      fisher_ = fisher_of_sample(instance, typical, level);
      return;
    }
    // What stays random as n grows is averaged outside the logarithm, which a sum over the laws cannot do.
    if (is_repeated || !spec.observations.empty() || information_formula(instance, {}) ||
        !can_write_out(instance)) {
      sum_ =
          std::make_unique<GrowingInformation>(instance, Role::kTarget, false, level, context, is_repeated);
      if (!sum_->exists())
        throw NotComputable(
            "a statistic that is integrated out, or conditioned on, ties the others together");
      return;
    }
    fisher_ = fisher_of_laws(instance, typical, level, context);
  }

  [[nodiscard]] const GrowingInformation* sum() const { return sum_.get(); }
  [[nodiscard]] bool is_exact() const { return sum_ && sum_->stated().is_exact(); }
  [[nodiscard]] double work() const {
    return (sum_ ? sum_->stated().work() : 0) + (is_exact() ? 0 : GroupInformation::kOwnNodesWork);
  }

  /// A root for each value of what stays random.
  [[nodiscard]] std::vector<LocalInformation::Case> at(const Point& point) const {
    if (sum_) return {{1, {sum_->root(point)}}};
    return fisher_->at(as_values(point)).cases;
  }

  [[nodiscard]] std::vector<double> signature(const Point& point) const {
    return sum_ ? sum_->signature(point) : fisher_->centres(as_values(point), false);
  }

 private:
  static Values as_values(const Point& point) {
    Values values{};
    std::ranges::copy(point, values.begin());
    return values;
  }

  std::unique_ptr<GrowingInformation> sum_;
  std::unique_ptr<Fisher> fisher_;
};

/// What is left of a column once those before it are taken out.
struct Pivot {
  double log_size = 0, share = 1;
};

class LimitingInformation final : public GroupInformation {
 public:
  LimitingInformation(const OpenParameters& parameters, bool checks_interest, const RunContext& context)
      : parameters_(parameters), model_(parameters, parameters.core()), context_(context) {
    const Instance& instance = model_.instance();
    check_open_laws(parameters, model_);
    refuse_side_information();
    columns_.resize(instance.dimension);
    std::iota(columns_.begin(), columns_.end(), 0);
    std::ranges::stable_sort(columns_, std::greater(), [&](int column) { return group_of(column); });
    if (level(0).work() > kMostValueWork)
      throw NotComputable("the Fisher information takes too long to compute");
    choose_anchor(checks_interest);
    choose_level();
    if (checks_interest) refuse_collisions();
    edges = feature_edges(parameters, context);
  }

  [[nodiscard]] std::vector<double> at(std::span<const double> values, bool is_strict) const override {
    std::vector<double> found = by_group(level(first_level_), values, is_strict);
    for (int finer = first_level_ + 1; !is_exact() && finer <= kLastLevel; ++finer) {
      std::vector<double> coarse = std::exchange(found, by_group(level(finer), values, is_strict));
      bool agree = true;
      for (std::size_t j = 0; j < found.size(); ++j) {
        const bool differs = std::abs(found[j] - coarse[j]) > kUsableLevelError;
        agree = agree && !differs;
        coarse[j] = differs || std::isnan(coarse[j]) ? NAN : found[j];
      }
      if (agree || finer == kLastLevel) return coarse;
    }
    return found;
  }

  [[nodiscard]] double work() const override {
    return level(first_level_).work() + (is_exact() ? 0 : level(first_level_ + 1).work());
  }
  [[nodiscard]] bool is_exact() const override { return level(0).is_exact(); }

  [[nodiscard]] std::optional<PrintableInformation> printable(std::span<const double> values) const override {
    std::optional<InformationFormula> formula =
        is_exact() ? level(first_level_).sum()->formula() : std::nullopt;
    if (!formula) return {};
    const Point point = model_.reordered(values);
    const auto known = std::span(point).subspan(model_.instance().dimension);
    return PrintableInformation{std::move(*formula),
                                &model_.instance(),
                                {{static_cast<int>(known.size()), to_point(known)}, {1}},
                                model_.order(),
                                -std::log(level(first_level_).sum()->size())};
  }

 private:
  [[nodiscard]] const Level& level(int number) const {
    std::optional<Level>& kept = levels_[number];
    return kept ? *kept : kept.emplace(model_.instance(), number, context_);
  }
  [[nodiscard]] int group_of(int column) const { return parameters_[model_.order()[column]].group; }

  void refuse_side_information() const {
    const Instance& instance = model_.instance();
    const std::vector<bool> behind = parameters_behind(instance, &Statistic::is_after_bar);
    if (std::count(behind.begin(), behind.begin() + instance.dimension, true) > 0 ||
        (!instance.spec.observations.empty() &&
         std::ranges::any_of(instance.spec.statistics, &Statistic::is_after_bar))) {
      throw NotComputable(
          "a statistic after the bar depends on the parameters, which needs finite ranges and a stated, "
          "independent prior for each nuisance parameter");
    }
  }

  /// In the order of columns_.
  [[nodiscard]] std::vector<Pivot> pivots(const Level& level, std::span<const double> values) const {
    context_.throw_if_stopped();
    const auto count = static_cast<int>(columns_.size());
    std::vector<Pivot> found(count);
    const std::vector<LocalInformation::Case> cases = level.at(model_.reordered(values));
    if (cases.empty()) found.assign(count, {NAN, NAN});
    for (const LocalInformation::Case& one : cases) {
      // Unit columns keep their products from underflowing.
      Table root{one.both.vectors.width};
      std::vector<double> log_lengths;
      for (const int column : columns_) {
        root.push_back(one.both.vectors[column]);
        const std::span<double> vector = root[root.size() - 1];
        double largest = 0;
        for (const double entry : vector) largest = on_doubles::max(std::abs(entry), largest);
        for (double& entry : vector) entry /= largest > 0 ? largest : 1;
        log_lengths.push_back(std::log(largest) +
                              (one.both.log_scales.empty() ? 0 : one.both.log_scales[column]));
      }
      const bool is_triangular = level.sum() != nullptr && std::ranges::is_sorted(columns_);
      const Table triangle = is_triangular ? std::move(root) : orthogonalize(root, count);
      for (int i = 0; i < count; ++i) {
        const double share = std::abs(triangle[i][i]), log_size = std::log(share) + log_lengths[i];
        if (!std::isfinite(log_size) && one.weight < kLightNode) continue;
        found[i] = {found[i].log_size + one.weight * log_size, on_doubles::min(found[i].share, share)};
      }
    }
    return found;
  }

  [[nodiscard]] std::vector<Pivot> pivots_or_nans(const Level& level, std::span<const double> values) const {
    try {
      return pivots(level, values);
    } catch (const std::runtime_error&) {
      // Far out, a covariance is rounded to a singular one, or a law has no nodes.
      return std::vector<Pivot>(columns_.size(), {NAN, NAN});
    }
  }

  [[nodiscard]] std::vector<double> by_group(const Level& level, std::span<const double> values,
                                             bool is_strict) const {
    std::vector<double> logs(parameters_.groups());
    bool is_doubtful = false;
    for (int i = 0; const Pivot& pivot : pivots_or_nans(level, values)) {
      is_doubtful = is_doubtful || (is_strict && pivot.share < kStrictShare);
      logs[group_of(columns_[i++])] += is_doubtful ? NAN : pivot.log_size;
    }
    return logs;
  }

  void choose_anchor(bool checks_interest) {
    const auto worst_of = [&](const std::vector<Pivot>& all) {
      std::pair worst{kInfinity, 0};
      for (int i = 0; i < std::ssize(all); ++i) {
        const double share = std::isfinite(all[i].log_size) ? all[i].share : all[i].log_size < 0 ? 0 : -1;
        if ((checks_interest || group_of(columns_[i]) > 0) && share < worst.first)
          worst = {share, columns_[i]};
      }
      return worst;
    };
    std::pair best{-kInfinity, 0};
    for (const Point& candidate : anchor_candidates(parameters_)) {
      const auto worst = worst_of(pivots_or_nans(level(0), parameters_.values_at(candidate)));
      if (worst.first > best.first) std::tie(best, anchor) = std::pair(worst, candidate);
      if (best.first > kAmpleShare) break;
    }
    if (best.first > kExplainedShare) return;
    std::ignore = pivots(level(0), parameters_.values_at(anchor));  // It may know the cause.
    if (best.first < 0) throw NotComputable("the Fisher information is infinite or undefined");
    throw NotComputable(fmt::format("the statistics{} do not identify {}, given the parameters after it",
                                    grows_with_n(parameters_.spec()) ? " that use n" : "",
                                    model_.instance().parameters[best.second].name));
  }

  /// Each level has a larger n and finer quadrature.
  void choose_level() {
    constexpr double kNearby[] = {0.1, 1};
    std::vector<Point> probes = scattered_positions(parameters_, anchor, kNearby, 2);
    probes.insert(probes.begin(), anchor);
    if (is_exact()) probes.resize(1);
    double error = 0;
    for (;; ++first_level_) {
      error = 0;
      for (const Point& probe : probes) {
        const Point values = parameters_.values_at(probe);
        const std::vector<double> coarse = by_group(level(first_level_), values, false);
        if (is_finite(coarse))
          error =
              std::max(error, largest_difference(coarse, by_group(level(first_level_ + 1), values, false)));
      }
      if (error < kLevelTolerance || first_level_ + 1 == kLastLevel) break;
    }
    if (error > kUsableLevelError)
      throw NotComputable("the information is not proportional to n, or cannot be resolved");
  }

  void refuse_collisions() const {
    const int count = parameters_.size();
    const bool is_linear = level(0).sum() != nullptr && level(0).sum()->is_linear();
    if (count > kMostSearched || is_linear || !is_exact() || !parameters_.conditions().empty()) return;
    Domain box;
    for (int k = 0; k < count; ++k) {
      box.axes.push_back(parameters_[k].group == OpenParameter::kKnown
                             ? Axis::pinned(anchor[k])
                             : Axis{anchor[k] - kSearchRadius, anchor[k] + kSearchRadius});
    }
    const auto image = [&](const Point& at) {
      return level(0).signature(model_.reordered(parameters_.values_at(at)));
    };
    if (const auto pair = PreimageSearch(box, image, context_).find_collision(parameters_.dimension())) {
      throw NotComputable(fmt::format("the statistics cannot tell {} from {}; narrow the range",
                                      parameters_.describe(parameters_.values_at(pair->first), count),
                                      parameters_.describe(parameters_.values_at(pair->second), count)));
    }
  }

  const OpenParameters& parameters_;
  StandIn model_;
  const RunContext& context_;
  std::vector<int> columns_;  ///< The stand-in's unknowns, from the last group to the first.
  mutable std::array<std::optional<Level>, kLastLevel + 1> levels_;
  int first_level_ = 0;  ///< Without a formula, each value goes on from there until two levels agree.
};

}  // namespace

bool grows_with_n(const Spec& spec) {
  const auto grows = [&](const Statistic* statistic) { return settles(*statistic, spec); };
  return !spec.observations.empty() || std::ranges::any_of(spec.needed(spec.statistics), grows);
}

std::unique_ptr<GroupInformation> limiting_information(const OpenParameters& parameters, bool checks_interest,
                                                       const RunContext& context) {
  try {
    return std::make_unique<LimitingInformation>(parameters, checks_interest, context);
  } catch (const CannotDiscretize& error) {
    throw NotComputable(error.what());
  }
}

}  // namespace pirp::asymptotics
