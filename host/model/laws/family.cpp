#include "host/model/laws/family.hpp"

#include "host/model/laws/formulas.hpp"

namespace pirp::model {
namespace {

/// Each count is a term of the formula, whose constants must fit a program's registers.
constexpr double kMostSummedCounts = 2000;

std::optional<Tails> summed_tails(const Law& law) {
  const double low = std::ceil(enclosure(law.support.low).low),
               high = std::floor(enclosure(law.support.high).high);
  if (!(high - low <= kMostSummedCounts)) return {};
  std::vector<Expr> below = {0}, above = {0};
  for (int k = 0; k <= high - low; ++k) {
    const Expr mass = exp(substitute(law.log_density_anywhere(), {{law.variable, low + k}}));
    below.push_back(select(low + k <= law.variable, mass, 0));
    above.push_back(select(law.variable < low + k, mass, 0));
  }
  return Tails{reduce(Op::kAdd, below), reduce(Op::kAdd, above)};
}

}  // namespace

std::optional<Tails> tails_of(const Law& law) {
  if (law.tails || law.family == nullptr) return law.tails;
  const std::optional<Tails> tails = law.family->costly_tails(law);
  return tails || !law.discrete ? tails : summed_tails(law);
}

std::vector<Law> LawFamily::define_each(Law law) const {
  define(law, ArgumentChecks(law));
  return {law};
}

const std::vector<const LawFamily*>& all_families() {
  static const std::vector<const LawFamily*> kAll = {
#define PIRP_FAMILY(name) &families::name(),
#include "host/model/laws/families.def"
#undef PIRP_FAMILY
  };
  return kAll;
}

Law make_law(const LawFamily& family, const std::vector<Expr>& arguments, const Expr& variable) {
  Law law{.family = &family, .arguments = arguments, .variable = variable};
  family.define(law, ArgumentChecks(law));
  return law;
}

void define_as(Law& law, const LawFamily& general, const std::vector<Expr>& arguments) {
  Law defined = make_law(general, arguments, law.variable);
  defined.family = law.family;
  defined.arguments = law.arguments;
  defined.checks = law.checks;
  law = std::move(defined);
}

std::optional<Law> law_of_sum(const Law& draw, const Expr& feature, double count, const Expr& variable) {
  std::optional<Law> total;
  if (count == 1 && feature.same(draw.variable)) {
    total = draw;
  } else if (draw.family != nullptr) {
    total = draw.family->sum(draw, feature, count);
  }
  if (!total) return {};
  total->checks = draw.checks;
  return total->with({{draw.variable, variable}});
}

std::optional<LocationScale> symmetric_location_scale(const Law& law) {
  if (law.family == nullptr || !law.family->is_symmetric_location_scale(law.arguments)) return {};
  std::vector<Expr> standard(law.arguments.begin(), law.arguments.end() - 2);
  standard.insert(standard.end(), {0, 1});
  return LocationScale{law.arguments.end()[-2], law.arguments.back(),
                       make_law(*law.family, standard, law.variable)};
}

}  // namespace pirp::model
