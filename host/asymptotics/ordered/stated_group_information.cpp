// The information behind Jeffreys' prior, as one group.
#include <algorithm>
#include <numeric>

#include "host/asymptotics/ordered/group_information.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

class StatedGroupInformation final : public GroupInformation {
 public:
  StatedGroupInformation(const OpenParameters& parameters, const RunContext& context)
      : parameters_(parameters) {
    check_open_laws(parameters, StandIn(parameters, parameters.core()));
    // With large covariates the laws overflow on the core, but not on a small box about 0.
    constexpr double kSmallRadius = 1e-5;
    const auto prepare = [&](const std::vector<OpenRange>& box) {
      const auto is_of_interest = [](const OpenParameter& one) { return one.source->role == Role::kTarget; };
      jeffreys_.emplace(parameters.with_ranges(box, is_of_interest), parameters.setting(), Discretizer(),
                        kMostValueWork, context);
    };
    try {
      prepare(parameters.core());
    } catch (const std::runtime_error&) {
      if (parameters.spec().data.empty() || !parameters.conditions().empty()) throw;
      prepare(parameters.box_about(origin_of(parameters), kSmallRadius));
    }
    const std::vector<Point> candidates = anchor_candidates(parameters);
    const auto found = std::ranges::find_if(candidates, [&](const Point& candidate) {
      return std::isfinite(log_density(parameters.values_at(candidate)));
    });
    if (found == candidates.end()) throw NotComputable("the Fisher information is singular or undefined");
    anchor = *found;
  }

  [[nodiscard]] std::vector<double> at(std::span<const double> values, bool is_strict) const override {
    const double found = log_density(values);
    return {is_strict && std::isfinite(found) &&
                    jeffreys_->is_nearly_singular(of_interest(values), kStrictShare)
                ? NAN
                : found};
  }
  [[nodiscard]] double work() const override { return jeffreys_->work() + (is_exact() ? 0 : kOwnNodesWork); }
  [[nodiscard]] bool is_exact() const override { return jeffreys_->has_formula(); }

  [[nodiscard]] std::optional<PrintableInformation> printable(std::span<const double>) const override {
    std::optional<InformationFormula> formula =
        is_exact() ? information_formula(jeffreys_->instance(), {}) : std::nullopt;
    if (!formula) return {};
    std::vector<int> order(parameters_.dimension());
    std::iota(order.begin(), order.end(), 0);
    const double log_copies = std::log(formula->copies);
    return PrintableInformation{std::move(*formula), &jeffreys_->instance(), jeffreys_->nuisances(), order,
                                log_copies};
  }

 private:
  [[nodiscard]] Point of_interest(std::span<const double> values) const {
    return to_point(values.first(parameters_.dimension()));
  }
  [[nodiscard]] double log_density(std::span<const double> values) const {
    try {
      return jeffreys_->log_density(of_interest(values));
    } catch (const std::runtime_error&) {
      return NAN;  // Far out, a covariance is rounded to a singular one, or a law has no nodes.
    }
  }

  const OpenParameters& parameters_;
  std::optional<Jeffreys> jeffreys_;
};

}  // namespace

std::unique_ptr<GroupInformation> stated_group_information(const OpenParameters& parameters,
                                                           const RunContext& context) {
  auto information = std::make_unique<StatedGroupInformation>(parameters, context);
  information->edges = feature_edges(parameters, context);
  return information;
}

}  // namespace pirp::asymptotics
