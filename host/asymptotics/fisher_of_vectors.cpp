// Where S comes before T, and all that they depend on is seen, J_TS = J_S + J_T|S, and each is a sum over
// laws.
#include <algorithm>

#include "host/asymptotics/assumptions.hpp"
#include "host/asymptotics/fisher.hpp"
#include "host/asymptotics/growing_information.hpp"
#include "host/numerics/square_roots.hpp"
#include "host/numerics/vectors.hpp"
#include "pirp/error.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

Mask to_mask(const std::vector<bool>& members) {
  Mask mask = 0;
  for (std::size_t i = 0; i < members.size(); ++i) mask |= members[i] ? Mask{1} << i : 0;
  return mask;
}

class VectorFisher final : public Fisher {
 public:
  VectorFisher(const Instance& instance, const Setting& setting, const Discretizer& discretize, int level,
               const RunContext& context)
      : dimension_(instance.dimension),
        parameters_(std::ssize(instance.parameters)),
        unknowns_(unknowns(instance)),
        target_(instance, Role::kTarget, std::ssize(unknowns_) > dimension_, level, context),
        side_(instance, Role::kAveraged, std::ssize(unknowns_) > dimension_, level, context) {
    const Spec& spec = instance.spec;
    const auto behind = [&](Role role, bool settling) {
      return to_mask(parameters_behind(
          instance, [&](const Statistic& s) { return s.role == role && settles(s, spec) == settling; }));
    };
    settled_side = behind(Role::kAveraged, true);
    unsettled_side = behind(Role::kAveraged, false);
    used = settled_side | behind(Role::kTarget, true);
    if (target_.exists() && side_.exists()) return;

    // With a latent value behind each draw, the information is that in the channel of one.
    if (spec.observations.empty() || parameters_ > dimension_ || settled_side != 0)
      throw NotComputable("a statistic that is integrated out, or conditioned on, ties the others together");
    Setting one_draw = setting;
    one_draw.n = 1;
    try {
      target_.replace_by(channel_information(discretize(spec, one_draw, level), instance.domain));
    } catch (const InputError& error) {
      throw NotComputable(std::string("the law of one draw is out of reach: ") + error.what());
    }
  }

  [[nodiscard]] LocalInformation at(Values values) const override {
    const Table target = of_unknowns(target_.root(std::span(values).first(parameters_)));
    const Table side = settled_side == 0 ? zeros(target.size(), 1)
                                         : of_unknowns(side_.root(std::span(values).first(parameters_)));
    return {{{1,
              {schur_complement(weighted_sum(target, side, 1), dimension_)},
              {schur_complement(side, dimension_)}}},
            schur_complement(target, dimension_)};
  }

  [[nodiscard]] std::vector<double> centres(Values values, bool side_only) const override {
    const std::span<const double> parameters = std::span(values).first(parameters_);
    std::vector<double> found = settled_side == 0 ? Point() : side_.signature(parameters);
    if (!side_only) std::ranges::copy(target_.signature(parameters), std::back_inserter(found));
    return found;
  }

  [[nodiscard]] double work() const override {
    return target_.stated().work() + (settled_side == 0 ? 0 : side_.stated().work());
  }

 private:
  [[nodiscard]] Table of_unknowns(const Table& root) const {
    Table chosen{root.width};
    for (const int k : unknowns_) chosen.push_back(root[k]);
    return chosen;
  }

  int dimension_;
  Index parameters_;
  std::vector<int> unknowns_;
  GrowingInformation target_, side_;
};

}  // namespace

std::unique_ptr<Fisher> fisher_of_vectors(const Instance& instance, const Setting& setting,
                                          const Discretizer& discretize, int level,
                                          const RunContext& context) {
  return std::make_unique<VectorFisher>(instance, setting, discretize, level, context);
}

}  // namespace pirp::asymptotics
