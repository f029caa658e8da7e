#include "host/model/sample/solved_comparisons.hpp"

#include <cmath>
#include <optional>

namespace pirp::model {
namespace {

/// A function rises with `argument`, and passes a level at `place`. It is undefined for a negative argument
/// if it `needs_sign`.
struct Crossing {
  Expr argument;
  double place;
  bool needs_sign = false;
};

std::optional<Crossing> crossing_of(const Expr& function, double level) {
  if (function.is(Op::kLog)) return Crossing{function[0], std::exp(level), true};
  if (!(level > 0)) return {};
  if (function.is(Op::kExp)) return Crossing{function[0], std::log(level)};
  if (function.is(Op::kSqrt)) return Crossing{function[0], level * level, true};
  if (function.is(Op::kMultiply) && function[0].same(function[1]))
    return Crossing{abs(function[0]), std::sqrt(level)};
  return {};
}

Expr solved(const Expr& node) {
  if (!node.is(Op::kLess) && !node.is(Op::kLessEqual)) return node;
  const bool is_upper_bound = node[1].is_constant();
  const Expr &function = node[is_upper_bound ? 0 : 1], &level = node[is_upper_bound ? 1 : 0];
  const std::optional<Crossing> crossing =
      level.is_constant() ? crossing_of(function, level.value()) : std::nullopt;
  if (!crossing) return node;
  if (!is_upper_bound) return solved(Expr(node.op(), crossing->place, crossing->argument));
  const Expr is_below = solved(Expr(node.op(), crossing->argument, crossing->place));
  // An undefined value compares as false.
  const bool may_be_undefined = crossing->needs_sign && !(enclosure(crossing->argument).low >= 0);
  return may_be_undefined ? (0 <= crossing->argument) * is_below : is_below;
}

}  // namespace

Expr with_solved_comparisons(const Expr& formula, const Expr& variable) {
  return rewritten(formula, variable.mask(), solved);
}

}  // namespace pirp::model
