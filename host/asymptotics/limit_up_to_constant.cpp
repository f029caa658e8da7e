// With no side information, nuisance parameter or constraint, both continuous priors are the root determinant
// of the information over n. That needs no integral.
#include <fmt/format.h>

#include <algorithm>

#include "host/asymptotics/analysis.hpp"
#include "host/asymptotics/assumptions.hpp"
#include "host/asymptotics/growing_information.hpp"
#include "host/numerics/sample_points.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

/// The information is proportional to n if two levels agree to this, in the logarithm of its root
/// determinant.
constexpr double kProportional = 1e-6;

struct LargeModel {
  LargeModel(const Spec& given, const Setting& setting, const RunContext& context)
      : spec(without_grids(given)),
        instance(spec, setting),
        information(instance, Role::kTarget, false, 1, context) {}

  Spec spec;
  Instance instance;
  GrowingInformation information;
};

void require_plain(const Instance& instance) {
  const std::vector<bool> behind_side = parameters_behind(instance, &Statistic::is_after_bar);
  const std::vector<bool> behind_target =
      parameters_behind(instance, [](const Statistic& s) { return s.role == Role::kTarget; });
  for (int k = 0; k < std::ssize(instance.parameters); ++k) {
    if (k < instance.dimension ? !behind_side[k] : !behind_target[k]) continue;
    throw NotComputable(fmt::format("the domain is too large to integrate over, which {} would need",
                                    k < instance.dimension ? "side information" : "a nuisance parameter"));
  }
}

}  // namespace

void find_limit_up_to_constant(const Spec& spec, const Setting& setting, const RunContext& context,
                               Analysis& analysis) {
  const auto model = std::make_shared<const LargeModel>(spec, setting, context);
  const Instance& instance = model->instance;
  require_plain(instance);
  if (!model->information.exists())
    throw NotComputable("with vectors this long, the statistics must be independent");
  Point probe = to_point(generic_parameters(instance)[0]);
  std::vector<Point> others;
  add_central_probes(instance.domain, others);
  Table root = model->information.root(probe);
  for (auto other = others.begin(); first_dependent_column(root); ++other) {
    if (other == others.end())
      throw NotComputable("the statistics that use n do not identify the parameters");
    std::ranges::copy(*other, probe.begin());
    root = model->information.root(probe);
  }
  const GrowingInformation smaller_n(instance, Role::kTarget, false, 0, context);
  if (!(std::abs(log_root_determinant(root) - log_root_determinant(smaller_n.root(probe))) < kProportional))
    throw NotComputable("the information is neither bounded nor proportional to n");

  const ScalarField log_density = [model, probe](const Point& point) {
    Point parameters = probe;
    std::ranges::copy(point, parameters.begin());
    return log_root_determinant(model->information.root(parameters));
  };
  analysis.pirp = AsymptoticPrior::up_to_constant(instance.domain, log_density);
  if (!instance.constraints.empty())
    throw NotComputable("the domain is too large to integrate over, which a constraint would need");
  if (!model->information.is_linear())
    throw NotComputable("the domain is too large to search for points that the statistics cannot tell apart");
  analysis.limit = analysis.pirp;
  analysis.agree = true;
  analysis.regime = Regime::kRegular;
  analysis.tendency = "tend to the PIRP";
}

}  // namespace pirp::asymptotics
