#include "host/model/laws/family.hpp"

namespace pirp::model {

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
