#include "host/lowering/expressions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "host/lowering/log_weight.hpp"
#include "pirp/error.hpp"

namespace pirp::lowering {
namespace {

using namespace expr;

/// An index that a parameter moves is written as a choice among the elements, which takes a line for each.
constexpr Index kMostChoices = 1000;

Loops loops_of(const Expr& formula, const Extents& extents) {
  Loops loops;
  for (int index = 0; index < kIndices; ++index) {
    if (formula.uses_index(Expr::index(index))) loops.push_back({index, extents[index]});
  }
  return loops;
}

/// The last loop varies fastest.
std::vector<double> numbers_over(const Expr& formula, const Loops& loops) {
  if (formula.is_constant()) return {formula.value()};
  // An Array has two axes, and its rows vary fastest. They run through all the loops but the first.
  const Index rest = checked_size(loops) / loops[0].count;
  Substitution axes = {{Expr::index(loops[0].index), column_index()}};
  Expr left = row_index();
  for (std::size_t k = loops.size() - 1; k > 0; --k) {
    const auto count = static_cast<double>(loops[k].count);
    axes.emplace_back(Expr::index(loops[k].index), k == 1 ? left : left - count * floor(left / count));
    left = floor(left / count);
  }
  return values_of({substitute(formula, axes), {rest, loops[0].count}});
}

Expr as_choices(const Expr& element) {
  const int axis = element[0].uses(kAnyInput) ? 0 : 1;
  const Index count = axis == 0 ? element.source()->rows : element.source()->columns;
  if (count > kMostChoices) {
    throw InputError(fmt::format("an index that depends on a parameter may choose among {} elements, not {}",
                                 kMostChoices, count));
  }
  std::vector<Expr> entries, places = {element[0], element[1]};
  for (Index k = 0; k < count; ++k) {
    places[axis] = static_cast<double>(k);
    entries.push_back(element.with_operands(places));
  }
  return look_up(entries, element[axis]);
}

}  // namespace

int Expressions::value_of(const Expr& formula, Extents extents) {
  for (int index = 0; index < kIndices; ++index) extents[index] *= formula.indices() >> index & 1;
  const std::pair key(formula.hash(), extents);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  const int value = !formula.uses(kAnyInput) ? of_data(formula, extents)
                    : formula.is(kElement)   ? of_element(formula, extents)
                                             : of_operation(formula, extents);
  return known_[key] = value;
}

int Expressions::of_data(const Expr& formula, const Extents& extents) {
  const Loops loops = loops_of(formula, extents);
  const auto is_source = [&](const auto& entry) {
    return formula.is(kElement) && formula.source()->data == entry.second;
  };
  const auto source = std::ranges::find_if(named_, is_source);
  return graph_.data(loops, numbers_over(formula, loops), source == named_.end() ? "" : source->first);
}

int Expressions::of_element(const Expr& element, const Extents& extents) {
  if (element[0].uses(kAnyInput) || element[1].uses(kAnyInput)) return value_of(as_choices(element), extents);
  const Source& source = *element.source();
  const Loops loops = loops_of(element[0], extents);
  std::vector<double> places = numbers_over(element[0], loops);
  bool is_consecutive = loops.size() <= 1;
  for (std::size_t k = 0; k < places.size(); ++k) {
    // The model was checked, so an index outside its vector is one that a choice passes over.
    places[k] = static_cast<double>(source.offset + larger(source.place(places[k], 0), Index{0}));
    is_consecutive = is_consecutive && places[k] == places[0] + static_cast<double>(k);
  }
  return is_consecutive ? graph_.parameters(static_cast<Index>(places[0]), loops)
                        : graph_.parameters_at(loops, std::move(places));
}

int Expressions::of_operation(const Expr& formula, const Extents& extents) {
  if (formula.is(kSum)) {
    const FormulaProgram::Loop loop{std::countr_zero(formula.bound_index().indices()), formula.count()};
    Extents inner = extents;
    inner[loop.index] = loop.count;
    return graph_.sum(loop, value_of(formula[0], inner));
  }
  if (const std::optional<Expr> u = argument_of_log1p_exp(formula))
    return graph_.log1p_exp(value_of(*u, extents));
  std::array<int, 3> operands{};
  for (int k = 0; k < std::ssize(formula.operands()); ++k) operands[k] = value_of(formula[k], extents);
  // A factor of 0 in the data cancels any other, as it does where it is a constant of the formula.
  for (int side = 0; formula.is(Op::kMultiply) && side < 2; ++side) {
    if (!formula[side].uses(kAnyInput) && !graph_.is_finite(operands[1 - side]))
      return graph_.apply(Op::kTimes, operands[side], operands[1 - side]);
  }
  return graph_.apply(formula.op(), operands[0], operands[1], operands[2]);
}

}  // namespace pirp::lowering
