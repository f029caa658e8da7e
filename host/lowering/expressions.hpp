// From formulas in index notation to the values of a FormulaProgram. What uses no parameter becomes data.
#pragma once

#include <map>

#include "host/expr/array_function.hpp"
#include "host/lowering/value_graph.hpp"

namespace pirp::lowering {

class Expressions {
 public:
  /// Keeps references to both. `named` is the model's data.
  Expressions(ValueGraph& graph, const Data& named) : graph_(graph), named_(named) {}

  /// The formula may use the inputs of interest, and indices with these extents. Throws InputError.
  int value_of(const expr::Expr& formula, expr::Extents extents = {});

 private:
  int of_data(const expr::Expr& formula, const expr::Extents& extents);
  int of_element(const expr::Expr& element, const expr::Extents& extents);
  int of_operation(const expr::Expr& formula, const expr::Extents& extents);

  ValueGraph& graph_;
  const Data& named_;
  std::map<std::pair<std::uint64_t, expr::Extents>, int> known_;
};

}  // namespace pirp::lowering
