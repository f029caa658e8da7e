// The limit where S carries at most bounded information. With g = E log |J_TS|^(1/2), a prior's information
// is
//
//     I(theta; T | S) = d/2 log(n / 2 pi e) + H(w) + E g - I(theta; S) + o(1).
//
// Without S this is the expansion of Clarke and Barron (1994), whose maximiser is Jeffreys' prior, exp g.
// Side information or constraints make the maximiser a fixed point.
#include "host/asymptotics/analysis.hpp"
#include "host/asymptotics/fixed_point.hpp"
#include "host/numerics/prior_information.hpp"
#include "host/numerics/vectors.hpp"
#include "pirp/error.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

/// Large enough that a law of S which depends on n has reached its limit, to about 1 / n.
constexpr Index kSideSize = 72'000;
/// S is ancillary if it has less information than this about a prior on so many points.
constexpr double kAncillary = 1e-9;
constexpr int kAncillaryProbes = 16;
/// Two log densities are the same if their difference varies by less than this over so many points.
constexpr double kSameOffset = 1e-8;
constexpr int kOffsetProbes = 12;

/// The model whose only statistic is S.
Spec side_alone(const AsymptoticModel& model) {
  Spec spec = model.instance().spec;
  for (Statistic& statistic : spec.statistics) {
    if (statistic.role == Role::kTarget) statistic.role = Role::kHidden;
    if (statistic.role == Role::kAveraged) statistic.role = Role::kTarget;
  }
  for (Statistic& observation : spec.observations)
    observation.role = observation.role == Role::kAveraged ? Role::kTarget : Role::kHidden;
  spec.approximate = model.fisher().unsettled_side == 0;
  // Where S measures what is integrated out, its law is in reach only given that.
  for (Parameter& parameter : spec.parameters) {
    if (parameter.role == Role::kHidden && model.side_measures_hidden()) parameter.role = Role::kAveraged;
  }
  return spec;
}

bool is_ancillary(const Family& side, const AsymptoticModel& model) {
  std::vector<Point> points = generic_points(model.domain(), kAncillaryProbes);
  add_probes_in_features(model.domain(), points);
  DiscreteMeasure prior{table_of(points, model.dimension()), std::vector<double>(points.size(), 1)};
  prior.normalize();
  return information_of(prior, side, model.context()).information < kAncillary;
}

/// The channel from the parameters to S. Empty where S is absent or ancillary.
Family side_channel(const AsymptoticModel& model, Setting setting, const Discretizer& discretize) {
  const Fisher& fisher = model.fisher();
  if (((fisher.settled_side | fisher.unsettled_side) & first_variables(model.dimension())) == 0) return {};
  try {
    setting.n = kSideSize;
    // Every copy shares the one channel, and what that has learnt of its rows' sizes.
    const auto rows = std::make_shared<const Family>(discretize(side_alone(model), setting, 0).rows);
    Family side = [rows](const Table& points) { return (*rows)(points); };
    if (is_ancillary(side, model)) return {};
    if (model.side_measures_hidden())
      throw NotComputable("S confounds the parameters with one that is integrated out");
    return side;
  } catch (const InputError& error) {
    throw NotComputable(std::string("the law of S alone is out of reach: ") + error.what());
  }
}

/// g less the logarithm of the unnormalised PIRP, if that is a constant.
std::optional<double> offset_from_pirp(const AsymptoticModel& model) {
  std::optional<double> first;
  std::vector<Point> points = generic_points(model.domain(), kOffsetProbes);
  add_probes_in_features(model.domain(), points);
  if (model.fisher().work() > kDearValue) points.resize(kProbesOfDearValues + 1);
  for (const Point& point : points) {
    const double g = model.log_ratio(point), log_pirp = model.log_pirp(point);
    if (g == -kInfinity && log_pirp == -kInfinity) continue;
    if (!first) first = g - log_pirp;
    if (!(std::abs(g - log_pirp - *first) < kSameOffset)) return std::nullopt;
  }
  return first;
}

const char* tendency_of(const Analysis& analysis, bool is_pirp_before_tilting) {
  if (analysis.agree) return "tend to the PIRP";
  if (analysis.regime == Regime::kSideInformation)
    return "tend to a density that is not the PIRP, because S says something about the parameters";
  if (is_pirp_before_tilting) return "tend to the PIRP as tilted by the constraints";
  if (analysis.pirp)
    return "tend to the geometric mean of Jeffreys' priors over what is averaged, which is not the PIRP";
  return "tend to a density";
}

}  // namespace

void find_smooth_limit(const Setting& setting, const Discretizer& discretize, Analysis& analysis) {
  const AsymptoticModel& model = *analysis.model;
  const Family side = side_channel(model, setting, discretize);
  analysis.regime = side ? Regime::kSideInformation : Regime::kRegular;

  // exp g, for which the PIRP's density serves if it is the same.
  std::shared_ptr<const Density> jeffreys;
  const std::optional<double> offset = analysis.pirp ? offset_from_pirp(model) : std::nullopt;
  const ScalarField g = [&model](const Point& point) { return model.log_ratio(point); };
  const bool is_plain = !side && model.instance().constraints.empty();
  if (analysis.pirp && offset) {
    if (!analysis.pirp->unnormalized) jeffreys = analysis.pirp->pieces[0].density;
    analysis.agree = !side && analysis.pirp->feasible;
  }
  if (!jeffreys && !analysis.agree) jeffreys = model.density(g, is_plain ? analysis.most_work : kInfinity);

  // A density that was integrated anew is that of g itself.
  const bool shares_pirp = offset && !analysis.pirp->unnormalized;
  analysis.limit =
      !jeffreys ? AsymptoticPrior::up_to_constant(model.domain(), g)
      : analysis.agree || is_plain
          ? AsymptoticPrior::smooth(jeffreys, jeffreys->log_total() + (shares_pirp ? *offset : 0))
          : solve_fixed_point(model, side, jeffreys);
  analysis.tendency = tendency_of(analysis, offset.has_value());
}

}  // namespace pirp::asymptotics
