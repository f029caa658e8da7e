#include "host/model/resolution/for_integrals.hpp"

#include <algorithm>

#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/model/resolution/resolver.hpp"

namespace pirp::model {

bool resolve_for_interest(Instance& instance, const RunContext& context) {
  const std::vector<Edges> all = Resolver(instance, context).edges_of_interest();
  for (int k = 0; k < instance.dimension; ++k)
    instance.parameters[k].edges = instance.domain.axes[k].edges = all[k].fixed;
  context.throw_if_stopped();
  return std::ranges::all_of(all, [](const Edges& edges) { return edges.unresolved.empty(); });
}

bool resolve_for_integrals(Instance& instance, bool mixes, const RunContext& context) {
  // A rule of this size that sees every feature will find them by refinement, without panels.
  constexpr int kSeeingNodes = 6;
  constexpr double kHarmlessMass = 1e-7;
  const Resolver resolver(instance, context);
  bool resolved = resolve_for_interest(instance, context);
  for (int i = instance.dimension; i < std::ssize(instance.parameters); ++i) {
    FreeParameter& parameter = instance.parameters[i];
    if (!parameter.is_continuous() || !resolver.is_used(i)) continue;
    const Edges edges =
        resolver.edges_of(i, resolver.likely_range(i), mixes && parameter.role == Role::kHidden);
    if (!sees_cells(plain_prior_quadrature(parameter, kSeeingNodes), edges.fixed))
      parameter.edges = edges.fixed;
    resolved = resolved && unresolved_mass(edges, parameter) < kHarmlessMass;
  }
  context.throw_if_stopped();
  return resolved;
}

}  // namespace pirp::model
